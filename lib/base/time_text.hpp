#pragma once

#include <array>
#include <chrono>
#include <string>
#include <string_view>

#include <stela/base/result.hpp>
#include <stela/base/types.hpp>

namespace stela {

/// A time in RFC 3339 and UTC, with 0, 3, 6 or 9 decimals. Making one allocates nothing.
class TimeText {
 public:
  explicit TimeText(Time time);

  std::string_view view() const { return {letters_.data(), size_}; }
  std::string str() const { return std::string(view()); }

 private:
  std::array<char, 30> letters_;
  std::size_t size_;
};

/// Exactly RFC 3339, as CloudEvents requires.
Result<Time> parse_rfc3339(std::string_view text);

/// What an operator types: RFC 3339 or an everyday spelling of it in UTC, a date, "now", or an age
/// such as "2h", which counts back from `now`.
Result<Time> parse_time(std::string_view text, Time now);

/// Such as "50ms", "5s", "1h30m" or "7d". Never negative.
Result<std::chrono::nanoseconds> parse_duration(std::string_view text);

}  // namespace stela
