#include <algorithm>
#include <bit>

#include <simdjson.h>

#include <stela/domain/plain.hpp>

#include "base/errors.hpp"

// The part of CBOR (RFC 8949) that plain values need.
namespace stela::detail {
namespace {

enum Major { unsigned_number, negative_number, byte_string, text_string, array, simple = 7 };

constexpr std::uint64_t false_value = 20;
constexpr std::uint64_t true_value = 21;
constexpr std::uint64_t null_value = 22;
/// From here to 27, the first byte says that an argument of 1, 2, 4 or 8 bytes follows.
constexpr int follows = 24;
constexpr char null_byte = static_cast<char>(simple << 5 | null_value);
constexpr char double_byte = static_cast<char>(simple << 5 | (follows + 3));

void put_big_endian(std::string& out, std::uint64_t number, int bytes) {
  const std::uint64_t swapped = __builtin_bswap64(number);
  out.append(reinterpret_cast<const char*>(&swapped) + sizeof swapped - bytes, bytes);
}

void put_head(std::string& out, Major major, std::uint64_t argument) {
  if (argument < follows) return out.push_back(static_cast<char>(major << 5 | argument));
  const int width = argument >> 32 != 0 ? 3 : argument >> 16 != 0 ? 2 : argument >> 8 != 0 ? 1 : 0;
  out.push_back(static_cast<char>(major << 5 | (follows + width)));
  put_big_endian(out, argument, 1 << width);
}

}  // namespace

void PlainWriter::null() { out_.push_back(null_byte); }
void PlainWriter::boolean(bool value) { put_head(out_, simple, value ? true_value : false_value); }
void PlainWriter::natural(std::uint64_t value) { put_head(out_, unsigned_number, value); }
void PlainWriter::list(std::size_t size) { put_head(out_, array, size); }

void PlainWriter::sorted(std::vector<std::string> values) {
  std::ranges::sort(values);
  for (const std::string& value : values) out_.append(value);
}

void PlainWriter::integer(std::int64_t value) {
  put_head(out_, value < 0 ? negative_number : unsigned_number, value < 0 ? ~value : value);
}

void PlainWriter::real(double value) {
  out_.push_back(double_byte);
  put_big_endian(out_, std::bit_cast<std::uint64_t>(value), sizeof value);
}

void PlainWriter::text(std::string_view value) {
  const bool is_text = simdjson::validate_utf8(value.data(), value.size());
  put_head(out_, is_text ? text_string : byte_string, value.size());
  out_.append(value);
}

void PlainReader::fail() {
  failed_ = true;
  rest_ = {};
}

std::pair<int, std::uint64_t> PlainReader::head() {
  const int first = rest_.empty() ? 0xFF : static_cast<unsigned char>(rest_.front());
  const int small = first & 31;
  const std::size_t width = small < follows ? 0 : std::size_t{1} << (small - follows);
  if (width > sizeof(std::uint64_t) || width >= rest_.size()) {
    fail();
    return {-1, 0};
  }
  std::uint64_t argument = width == 0 ? small : 0;
  for (const char byte : rest_.substr(1, width)) {
    argument = argument << 8 | static_cast<unsigned char>(byte);
  }
  rest_.remove_prefix(1 + width);
  return {first >> 5, argument};
}

bool PlainReader::null() {
  if (!rest_.starts_with(null_byte)) return false;
  rest_.remove_prefix(1);
  return true;
}

bool PlainReader::boolean() {
  const bool is_real = rest_.starts_with(double_byte);
  const auto [major, value] = head();
  if (is_real || major != simple || (value != true_value && value != false_value)) fail();
  return !failed_ && value == true_value;
}

std::uint64_t PlainReader::natural(std::uint64_t most) {
  const auto [major, value] = head();
  if (major != unsigned_number || value > most) fail();
  return failed_ ? 0 : value;
}

std::int64_t PlainReader::integer(std::int64_t least, std::int64_t most) {
  const auto [major, argument] = head();
  const bool is_negative = major == negative_number;
  const auto largest = static_cast<std::uint64_t>(is_negative ? ~least : most);
  if ((major != unsigned_number && !is_negative) || argument > largest) fail();
  return failed_ ? 0 : static_cast<std::int64_t>(is_negative ? ~argument : argument);
}

double PlainReader::real() {
  if (!rest_.starts_with(double_byte)) fail();
  return std::bit_cast<double>(head().second);
}

std::string_view PlainReader::text() {
  const auto [major, size] = head();
  if ((major != text_string && major != byte_string) || size > rest_.size()) fail();
  const std::string_view value = rest_.substr(0, size);
  rest_.remove_prefix(value.size());
  return value;
}

std::size_t PlainReader::list() {
  const auto [major, size] = head();
  if (major != array || size > rest_.size()) fail();  // each item takes a byte at least
  return failed_ ? 0 : size;
}

std::size_t PlainReader::record(std::size_t members) {
  const std::size_t written = list();
  if (exact_ && written != members) fail();
  return failed_ ? 0 : written;
}

void PlainReader::skip(std::string* shown, int depth) {
  constexpr int deepest = 64;
  const auto show = [&](const auto& value) {
    if (shown != nullptr) *shown += fmt::format("{}", value);
  };
  if (rest_.empty() || depth > deepest) return fail();
  if (null()) return show("nothing");
  if (rest_.starts_with(double_byte)) return show(real());
  switch (static_cast<unsigned char>(rest_.front()) >> 5) {
    case unsigned_number: return show(natural(UINT64_MAX));
    case negative_number: return show(integer(INT64_MIN, INT64_MAX));
    case byte_string:
    case text_string: return show('"' + std::string(text()) + '"');
    case array: break;
    default: return show(boolean());
  }
  show('{');
  for (std::size_t left = list(); left > 0 && !failed_; --left) {
    skip(shown, depth + 1);
    if (left > 1) show(", ");
  }
  show('}');
}

}  // namespace stela::detail
