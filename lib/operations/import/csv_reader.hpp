#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/result.hpp>

namespace stela {

struct CsvDialect {
  char separator = ',';
  /// Spaces after a separator are layout, not part of the next cell.
  bool padded = false;
};

/// Splits rows as in RFC 4180, with any of LF, CRLF and CR as a line end. Cells are not trimmed,
/// and a quote within an unquoted cell is text.
class CsvReader {
 public:
  using Cells = std::span<const std::string_view>;

  explicit CsvReader(CsvDialect dialect) : dialect_(dialect) {}

  /// Takes the first row off `rest`. Its cells are valid until the next call.
  Result<Cells> take_row(std::string_view& rest);

 private:
  std::string_view take_plain(std::string_view& rest) const;
  Result<std::string_view> take_quoted(std::string_view& rest);

  CsvDialect dialect_;
  std::vector<std::string_view> cells_;
  /// The cells that had doubled quotes, and so are not a piece of the input.
  std::deque<std::string> unescaped_;
};

}  // namespace stela
