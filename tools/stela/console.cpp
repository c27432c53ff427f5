#include "console.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cwchar>
#include <cwctype>
#include <poll.h>
#include <unistd.h>

#include "base/errors.hpp"
#include "progress_bar.hpp"

namespace stela::cli {
namespace {

constexpr std::size_t flush_bytes = 64 << 10;

bool takes_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return (refusal == nullptr || *refusal == '\0') && is_terminal(descriptor);
}

std::string in_colour(Colour colour, std::string_view text) {
  constexpr int codes[] = {0, 1, 2, 31, 32, 33, 36};
  return fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<int>(colour)], text);
}

struct Letter {
  /// WEOF for a byte that is not UTF-8.
  std::wint_t code;
  std::string_view bytes;
};

Letter take_letter(std::string_view& text) {
  std::wint_t code = static_cast<unsigned char>(text.front());
  std::size_t size = 1;
  if (code >= 0x80) {
    std::mbstate_t state{};
    wchar_t wide = 0;
    const std::size_t taken = std::mbrtowc(&wide, text.data(), text.size(), &state);
    code = taken <= text.size() ? wide : WEOF;
    if (code != WEOF) size = taken;
  }
  const Letter letter{code, text.substr(0, size)};
  text.remove_prefix(size);
  return letter;
}

/// Takes the printable ASCII at the start of `text`, which is most of any text.
std::string_view take_plain(std::string_view& text) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
  const std::string_view plain(text.begin(), std::ranges::find_if_not(text, is_plain));
  text.remove_prefix(plain.size());
  return plain;
}

/// These reverse the text that follows them.
bool is_direction_control(std::wint_t code) {
  return (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

std::string without_credentials(std::string_view message) {
  const std::size_t scheme_end = message.find("://");
  if (scheme_end == std::string_view::npos) return std::string(message);
  const std::size_t start = scheme_end + 3;
  const std::string_view url = message.substr(start, message.find(' ', start) - start);
  const std::size_t at = url.rfind('@');
  const bool has_credentials = at != std::string_view::npos;
  return fmt::format("{}{}{}", message.substr(0, start), has_credentials ? "***" : "",
                     without_credentials(message.substr(start + (has_credentials ? at : 0))));
}

void write_to_stderr(std::string_view prefix, std::string_view message) {
  const std::string line = fmt::format("{}{}{}\n", is_terminal(STDERR_FILENO) ? erase_line : "",
                                       prefix, printable(without_credentials(message)));
  std::fputs(line.c_str(), stderr);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown(take_plain(text));
  for (; !text.empty(); shown += take_plain(text)) {
    const auto [code, bytes] = take_letter(text);
    if (code == '\n' || code == '\r' || code == '\t') {
      shown += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
    } else if (code == WEOF) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()));
    } else if (std::iswcntrl(code) != 0 || is_direction_control(code)) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown += bytes;
    }
  }
  return shown;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = take_plain(text).size();
  while (!text.empty()) width += std::abs(::wcwidth(static_cast<wchar_t>(take_letter(text).code)));
  return width;
}

Output::Output() : coloured_(takes_colour(STDOUT_FILENO)) {}

std::string Output::paint(Colour colour, std::string_view text) const {
  return coloured_ && colour != Colour::none ? in_colour(colour, printable(text)) : printable(text);
}

bool Output::line(std::string_view text) {
  buffer_ += text;
  return end_line();
}

bool Output::end_line() {
  buffer_ += '\n';
  return buffer_.size() < flush_bytes ? is_open() : flush();
}

bool Output::flush() {
  for (std::string_view rest = buffer_; !rest.empty() && !reader_left_ && !error_;) {
    const ssize_t written = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{.fd = STDOUT_FILENO, .events = POLLOUT, .revents = 0};
      ::poll(&room, 1, -1);
    } else if (errno == EPIPE) {
      reader_left_ = true;
    } else {
      error_ = errno_error("cannot write to standard output");
    }
  }
  buffer_.clear();
  return !reader_left_ && !error_;
}

Result<void> Output::finish() {
  flush();
  return error_ ? *error_ : Result<void>();
}

bool stdout_is_abandoned() {
  pollfd state{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  return ::poll(&state, 1, 0) > 0;
}

void tell(std::string_view message) { write_to_stderr("", message); }

void tell(Colour colour, std::string_view label, std::string_view message) {
  const std::string prefix = fmt::format("stela: {}: ", label);
  write_to_stderr(takes_colour(STDERR_FILENO) ? in_colour(colour, prefix) : prefix, message);
}

}  // namespace stela::cli
