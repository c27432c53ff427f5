#include "base/written_time.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"

namespace stela {
namespace {

/// Takes the parts of a time from left to right, and notes any departure from RFC 3339.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  std::optional<WrittenTime> scan() {
    if (!date()) return std::nullopt;
    if (!rest_.empty() && !(time_of_day() && offset() && rest_.empty())) return std::nullopt;
    if (strict_ && time_.offset) time_.style = WrittenTime::Style::rfc3339;
    return time_;
  }

 private:
  bool take(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Takes what people write but RFC 3339 does not allow.
  bool take_lax(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    strict_ = false;
    return true;
  }

  /// Returns how many digits it took.
  std::size_t digits(std::size_t most, int& number) {
    std::size_t count = 0;
    for (number = 0; count < most && count < rest_.size() && is_digit(rest_[count]); ++count) {
      number = number * 10 + (rest_[count] - '0');
    }
    rest_.remove_prefix(count);
    return count;
  }

  bool one_or_two_digits(int& number) {
    const std::size_t count = digits(2, number);
    strict_ = strict_ && count == 2;
    return count != 0;
  }

  bool date() {
    int first = 0;
    const std::size_t width = digits(4, first);
    if (width == 0 || width == 3 || rest_.empty()) return false;
    const char separator = rest_.front();
    if (!take('-') && !take_lax("/") && !take_lax(".")) return false;
    if (!one_or_two_digits(time_.month) || !take(separator)) return false;
    if (width == 4) {
      time_.year = first;
      return one_or_two_digits(time_.day);
    }
    strict_ = false;
    time_.style = WrittenTime::Style::year_last;
    time_.day = first;
    return digits(4, time_.year) == 4;
  }

  bool time_of_day() {
    if (!take('T') && !take('t') && !take_lax(" ") && !take_lax(", ")) return false;
    if (!one_or_two_digits(time_.hour) || !take(':') || digits(2, time_.minute) != 2) return false;
    if (!take(':')) {
      strict_ = false;
    } else if (digits(2, time_.second) != 2 || !fraction()) {
      return false;
    }
    return rest_.empty() || half_of_day();
  }

  bool fraction() {
    if (!take('.') && !take_lax(",")) return true;
    const std::size_t count = digits(9, time_.nanosecond);
    for (std::size_t place = count; place < 9; ++place) time_.nanosecond *= 10;
    while (!rest_.empty() && is_digit(rest_.front())) rest_.remove_prefix(1);
    return count != 0;
  }

  bool half_of_day() {
    take_lax(" ");
    const bool afternoon = take_lax("PM") || take_lax("pm");
    if (!afternoon && !take_lax("AM") && !take_lax("am")) return true;
    if (time_.hour > 12) return false;
    time_.hour = time_.hour % 12 + (afternoon ? 12 : 0);
    take_lax(" ");
    return true;
  }

  bool offset() {
    if (rest_.empty()) return true;
    if (take('Z') || take('z') || take_lax("UTC") || take_lax("GMT")) {
      time_.offset = std::chrono::minutes(0);
      return true;
    }
    const bool behind = take('-');
    int hours = 0;
    int minutes = 0;
    if (!(behind || take('+')) || digits(2, hours) != 2) return false;
    const bool colon = take(':');
    strict_ = strict_ && colon;
    if ((colon || !rest_.empty()) && digits(2, minutes) != 2) return false;
    time_.offset = std::chrono::minutes((hours * 60 + minutes) * (behind ? -1 : 1));
    return hours < 24 && minutes < 60;
  }

  std::string_view rest_;
  WrittenTime time_;
  bool strict_ = true;
};

}  // namespace

std::optional<WrittenTime> WrittenTime::scan(std::string_view text) {
  return TimeScanner(text).scan();
}

Result<Time> WrittenTime::resolve(absl::TimeZone zone) const {
  using namespace std::chrono;
  const year_month_day date = std::chrono::year(year) / month / day;
  // Second 60 is a leap second, which counts as the next one.
  if (!date.ok() || hour > 23 || minute > 59 || second > 60) {
    return make_error(ErrorCode::bad_input, "is not a date and time that exists");
  }
  static const absl::TimeZone utc = absl::UTCTimeZone();
  absl::Time whole;
  if (offset || zone == utc) {
    const sys_seconds local = sys_days(date) + hours(hour) + minutes(minute) + seconds(second);
    whole = absl::FromUnixSeconds((local - offset.value_or(minutes(0))).time_since_epoch().count());
  } else {
    whole = zone.At(absl::CivilSecond(year, month, day, hour, minute, second)).pre;
  }
  return to_time(whole + absl::Nanoseconds(nanosecond));
}

Result<Time> to_time(absl::Time time) {
  static const absl::Time earliest = absl::FromUnixNanos(INT64_MIN);
  static const absl::Time latest = absl::FromUnixNanos(INT64_MAX);
  if (time < earliest || time > latest) {
    return make_error(ErrorCode::limit_exceeded, "lies outside the years 1678 to 2261");
  }
  return Time(std::chrono::nanoseconds(absl::ToUnixNanos(time)));
}

}  // namespace stela
