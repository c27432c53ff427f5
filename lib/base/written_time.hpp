#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include <absl/time/time.h>

#include <stela/base/result.hpp>
#include <stela/base/types.hpp>

namespace stela {

/// The parts of a date and time as somebody wrote them.
struct WrittenTime {
  enum class Style {
    rfc3339,
    year_first,  ///< An everyday spelling, such as 2024/1/31 9:30.
    year_last,   ///< `day` holds the first number and `month` the second, which may be wrong.
  };

  /// Nothing if `text` is not shaped like a date with an optional time of day and offset.
  static std::optional<WrittenTime> scan(std::string_view text);

  /// Fails if there is no such date. `zone` applies when no offset was written. The error's message
  /// continues a sentence that names the value.
  Result<Time> resolve(absl::TimeZone zone = absl::UTCTimeZone()) const;

  Style style = Style::year_first;
  int year = 0;
  int month = 0;
  int day = 0;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int nanosecond = 0;
  std::optional<std::chrono::minutes> offset{};
};

/// Fails, like `WrittenTime::resolve`, outside the years that `Time` holds.
Result<Time> to_time(absl::Time time);

}  // namespace stela
