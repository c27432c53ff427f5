#include "base/json_writer.hpp"

#include <bit>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/json_parser.hpp"

namespace stela {
namespace {

/// Its lowest set bit lies in the first quote, backslash, control character or byte beyond ASCII.
constexpr std::uint64_t special_bytes(std::uint64_t word) {
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  const std::uint64_t quotes = (word ^ (each * '"')) - each;
  const std::uint64_t backslashes = (word ^ (each * '\\')) - each;
  return (word | quotes | backslashes | (word - each * ' ')) & (each * 0x80);
}

/// Copies `text`, and tells whether it can stand between quotes as it is.
bool copy_plain(std::string_view text, char* out) {
  const char* in = text.data();
  const std::size_t size = text.size();
  std::uint64_t special = 0;
  if (size >= 8) {
    const auto copy_word = [&](std::size_t at) {
      const auto word = load<std::uint64_t>(in + at);
      save(out + at, word);
      special |= special_bytes(word);
    };
    for (std::size_t at = 0; at + 8 < size; at += 8) copy_word(at);
    copy_word(size - 8);
    return special == 0;
  }
  std::uint64_t word = 0x2020'2020'2020'2020;
  for (std::size_t at = 0; at < size; ++at) {
    out[at] = in[at];
    word = word << 8 | static_cast<unsigned char>(in[at]);
  }
  return special_bytes(word) == 0;
}

}  // namespace

JsonWriter& JsonWriter::string(std::string_view text) {
  const std::size_t size = text.size() + 2;
  if (size > gathered_.size() - used_) flush();
  char* start = gathered_.data() + used_;
  if (size <= gathered_.size() && copy_plain(text, start + 1)) [[likely]] {
    start[0] = start[size - 1] = '"';
    used_ += size;
  } else {
    escaped(text);
  }
  return *this;
}

void JsonWriter::escaped(std::string_view text) {
  const bool utf8 = is_utf8(text);
  raw("\"");
  for (std::size_t at = 0; at < text.size();) {
    if (at + 8 <= text.size()) {
      if (gathered_.size() - used_ < 8) flush();
      const auto word = load<std::uint64_t>(text.data() + at);
      save(gathered_.data() + used_, word);
      const std::size_t plain = std::countr_zero(special_bytes(word)) / 8;
      used_ += plain;
      at += plain;
      if (plain == 8) continue;
    }
    const auto byte = static_cast<unsigned char>(text[at++]);
    switch (byte) {
      case '"': raw(R"(\")"); break;
      case '\\': raw(R"(\\)"); break;
      case '\n': raw(R"(\n)"); break;
      case '\r': raw(R"(\r)"); break;
      case '\t': raw(R"(\t)"); break;
      default:
        if (byte >= 0x80 ? utf8 : byte >= ' ') {
          raw({text.data() + at - 1, 1});
        } else {
          raw(fmt::format("\\u{:04x}", byte < 0x80 ? byte : 0xFFFD));
        }
    }
  }
  raw("\"");
}

}  // namespace stela
