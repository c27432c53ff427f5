#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace stela {

/// JSON's white space.
constexpr bool is_space(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

/// The decimal number that is all of `text`, if it fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// A user's value for a message: in quotes, and cut short if it is long.
inline std::string excerpt(std::string_view text) {
  std::size_t size = 80;
  if (text.size() <= size) return '"' + std::string(text) + '"';
  while (size > 0 && (text[size] & 0xC0) == 0x80) --size;  // not within a UTF-8 sequence
  return '"' + std::string(text.substr(0, size)) + "...\"";
}

}  // namespace stela
