#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <stela/base/result.hpp>

#include "operations/wording.hpp"

namespace stela::cli {

enum class Colour { none, bold, dim, red, green, yellow, cyan };

/// `text` with control characters, and bytes that are not UTF-8, spelled as escapes.
std::string printable(std::string_view text);

/// How many columns of a terminal printable `text` takes.
std::size_t display_width(std::string_view text);

/// Standard output, buffered. After a failed write it drops the rest.
class Output {
 public:
  Output();

  /// `text` made printable, and coloured if this is a terminal.
  std::string paint(Colour colour, std::string_view text) const;

  /// These return false once nothing more can be written.
  bool line(std::string_view text);
  /// For a line that was appended to `buffer()`.
  bool end_line();
  bool flush();

  bool is_open() const { return !reader_left_ && !error_; }
  std::string& buffer() { return buffer_; }

  /// Flushes. A reader that has left, as `head` does, is no error.
  Result<void> finish();

 private:
  bool coloured_;
  std::string buffer_;
  bool reader_left_ = false;
  std::optional<Error> error_;
};

/// Whether standard output is a pipe that nobody reads any more.
bool stdout_is_abandoned();

/// Writes a line to standard error, made printable and without the credentials of any URL.
void tell(std::string_view message);
void tell(Colour colour, std::string_view label, std::string_view message);

}  // namespace stela::cli
