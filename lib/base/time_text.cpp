#include "base/time_text.hpp"

#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/written_time.hpp"

namespace stela {
namespace {

template <int Width>
void write_digits(char* out, std::int64_t number) {
  auto rest = static_cast<std::uint32_t>(number);
#pragma GCC unroll 9
  for (int place = Width - 1; place >= 0; --place) {
    out[place] = static_cast<char>('0' + rest % 10);
    rest /= 10;
  }
}

Result<Time> resolve(const WrittenTime& written, std::string_view text) {
  Result<Time> time = written.resolve();
  if (time) return time;
  return make_error(time.error().code, "the time {} {}", excerpt(text), time.error().message);
}

}  // namespace

TimeText::TimeText(Time time) {
  using namespace std::chrono;
  constexpr std::int64_t billion = 1'000'000'000;
  const auto second = floor<seconds>(time);
  const auto day = floor<days>(second);
  const year_month_day date(day);
  const hh_mm_ss clock(second - day);
  // Not `time - second`, which overflows for the earliest times.
  const std::int64_t nanos = (time.time_since_epoch().count() % billion + billion) % billion;

  char* out = letters_.data();
  std::memcpy(out, "0000-00-00T00:00:00.", 21);
  write_digits<4>(out, static_cast<int>(date.year()));
  write_digits<2>(out + 5, static_cast<unsigned>(date.month()));
  write_digits<2>(out + 8, static_cast<unsigned>(date.day()));
  write_digits<2>(out + 11, clock.hours().count());
  write_digits<2>(out + 14, clock.minutes().count());
  write_digits<2>(out + 17, clock.seconds().count());
  size_ = 19;
  if (nanos != 0) {
    write_digits<9>(out + 20, nanos);
    size_ = nanos % 1'000'000 == 0 ? 23 : nanos % 1'000 == 0 ? 26 : 29;
  }
  out[size_++] = 'Z';
}

Result<Time> parse_rfc3339(std::string_view text) {
  const auto written = WrittenTime::scan(text);
  if (written && written->style == WrittenTime::Style::rfc3339) return resolve(*written, text);
  return make_error(ErrorCode::bad_input,
                    "the time {} is not RFC 3339, such as 2024-01-31T09:30:00Z", excerpt(text));
}

Result<Time> parse_time(std::string_view text, Time now) {
  if (text == "now") return now;
  const auto written = WrittenTime::scan(text);
  if (written && written->style != WrittenTime::Style::year_last) return resolve(*written, text);
  if (const auto age = parse_duration(text); age && text != "0") return now - *age;
  return make_error(ErrorCode::bad_input,
                    "{} is not a time such as 2024-01-31T09:30:00Z, a date such as 2024-01-31, or "
                    "an age such as 2h",
                    excerpt(text));
}

Result<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  // Abseil knows no days.
  const bool in_days = text.ends_with('d') && text.find_first_of("hms") == std::string_view::npos;
  std::string spelled(text);
  if (in_days) spelled.back() = 'h';
  absl::Duration duration;
  if (!text.empty() && is_digit(text.front()) && absl::ParseDuration(spelled, &duration)) {
    if (in_days) duration *= 24;
    // Short enough to add to any clock's present.
    constexpr absl::Duration longest = absl::Hours(24 * 366 * 100);
    if (duration <= longest) return absl::ToChronoNanoseconds(duration);
  }
  return make_error(ErrorCode::bad_input,
                    "{} is not a duration such as 50ms, 5s, 2m or 7d, of at most 100 years",
                    excerpt(text));
}

}  // namespace stela
