#include "base/time_text.hpp"

#include <cstring>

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

}  // namespace stela
