#include "operations/import/csv_reader.hpp"

#include <bit>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "operations/import/record_size.hpp"

namespace stela {
namespace {

constexpr std::size_t max_cells = 65'536;

bool take(std::string_view& rest, char letter) {
  if (!rest.starts_with(letter)) return false;
  rest.remove_prefix(1);
  return true;
}

void skip_spaces(std::string_view& rest) {
  while (rest.starts_with(' ')) rest.remove_prefix(1);
}

/// Its lowest set bit lies in the first byte of `word` that is `letter`.
constexpr std::uint64_t matches(std::uint64_t word, char letter) {
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  const std::uint64_t differences = word ^ (each * static_cast<unsigned char>(letter));
  return (differences - each) & ~differences & (each * 0x80);
}

std::size_t cell_size(std::string_view text, char separator) {
  std::size_t size = 0;
  for (; size + 8 <= text.size(); size += 8) {
    const auto word = load<std::uint64_t>(text.data() + size);
    const std::uint64_t ends = matches(word, separator) | matches(word, '\n') | matches(word, '\r');
    if (ends != 0) return size + std::countr_zero(ends) / 8;
  }
  const char ends[] = {separator, '\n', '\r', '\0'};
  return std::min(text.find_first_of(ends, size), text.size());
}

Error cells_too_long() {
  return make_error(ErrorCode::limit_exceeded,
                    "the row passes the limit of a payload, {} bytes; is a quote never closed?",
                    limits::payload_bytes);
}

/// Copies a quoted cell with its doubled quotes made single, and returns where it is closed.
Result<std::size_t> unescape(std::string_view text, std::string& cell) {
  std::size_t size = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (cell.size() < size + 8) {
      if (size > limits::payload_bytes) return cells_too_long();
      cell.resize(2 * size + 512);
    }
    const std::size_t available = std::min<std::size_t>(8, text.size() - at);
    std::uint64_t word = 0;
    if (available == 8) {
      word = load<std::uint64_t>(text.data() + at);
    } else {
      std::memcpy(&word, text.data() + at, available);
    }
    save(cell.data() + size, word);
    const std::size_t plain = std::countr_zero(matches(word, '"')) / 8;
    size += plain;
    at += plain;
    if (plain == 8) continue;
    if (!text.substr(at + 1).starts_with('"')) {
      cell.resize(size);
      return at;
    }
    ++size;
    at += 2;
  }
  return std::string_view::npos;
}

}  // namespace

Result<CsvReader::Cells> CsvReader::take_row(std::string_view& rest) {
  cells_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  const std::size_t bytes_before = rest.size();
  do {
    if (bytes_before - rest.size() > max_record_bytes) return record_too_long();
    if (cells_.size() == max_cells) {
      return make_error(ErrorCode::limit_exceeded, "the row has more cells than the limit of {}",
                        max_cells);
    }
    if (dialect_.padded && !cells_.empty()) skip_spaces(rest);
    cells_.push_back(take(rest, '"') ? STELA_TRY(take_quoted(rest)) : take_plain(rest));
  } while (take(rest, dialect_.separator));
  const bool carriage_return = take(rest, '\r');
  if (take(rest, '\n') || carriage_return || rest.empty()) return Cells(cells_);
  return make_error(
      ErrorCode::bad_input,
      "cell {} goes on after its closing quote; a quote within quotes is written \"\"",
      cells_.size());
}

std::string_view CsvReader::take_plain(std::string_view& rest) const {
  const std::string_view cell(rest.data(), cell_size(rest, dialect_.separator));
  rest.remove_prefix(cell.size());
  return cell;
}

Result<std::string_view> CsvReader::take_quoted(std::string_view& rest) {
  std::size_t end = rest.find('"');
  std::string_view cell = rest.substr(0, end);
  if (end != std::string_view::npos && rest.substr(end + 1).starts_with('"')) {
    end = STELA_TRY(unescape(rest, unescaped_.emplace_back()));
    cell = unescaped_.back();
  }
  if (end == std::string_view::npos) {
    return make_error(ErrorCode::bad_input, "the quote that opens cell {} is never closed",
                      cells_.size() + 1);
  }
  rest.remove_prefix(end + 1);
  skip_spaces(rest);
  return cell;
}

}  // namespace stela
