#include "operations/import/epoch_time.hpp"

#include <algorithm>
#include <optional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/written_time.hpp"

namespace stela {
namespace {

/// A number as its digits, since a double cannot hold nanoseconds.
struct Decimal {
  bool negative = false;
  std::string_view whole{};
  std::string_view fraction{};
  int exponent = 0;

  /// How many digits stand before the point.
  int magnitude() const { return static_cast<int>(whole.size()) + exponent; }

  /// The number made of `count` digits from the `first`, with zeros on both sides of those written.
  std::int64_t digits(int first, int count) const {
    std::int64_t number = 0;
    for (int place = std::max(first, 0); place < first + count; ++place) {
      const auto at = static_cast<std::size_t>(place);
      number *= 10;
      if (at < whole.size()) {
        number += whole[at] - '0';
      } else if (at - whole.size() < fraction.size()) {
        number += fraction[at - whole.size()] - '0';
      }
    }
    return number;
  }
};

std::optional<Decimal> scan_decimal(std::string_view text) {
  const auto take = [&](char letter) {
    if (!text.starts_with(letter)) return false;
    text.remove_prefix(1);
    return true;
  };
  const auto take_digits = [&] {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
    text.remove_prefix(digits.size());
    return digits;
  };
  Decimal number{.negative = take('-'), .whole = take_digits()};
  if (number.whole.empty()) return std::nullopt;
  while (number.whole.starts_with('0')) number.whole.remove_prefix(1);
  if (take('.')) number.fraction = take_digits();
  if (!take('e') && !take('E')) return text.empty() ? std::optional(number) : std::nullopt;
  take('+');
  const auto exponent = parse_number<std::int8_t>(text);
  if (!exponent) return std::nullopt;
  number.exponent = +*exponent;
  return number;
}

/// Such as 2024, 20240131 or 202401310930, which as epoch numbers would lie in the 1970s.
bool is_compact_date(const Decimal& number) {
  const int digits = number.magnitude();
  if (digits != 4 && digits != 8 && digits != 12 && digits != 14) return false;
  const auto part = [&](int first, int count) {
    return static_cast<int>(number.digits(first, count));
  };
  const int year = part(0, 4);
  return year >= 1900 && year < 2100 &&
         (digits == 4 || (std::chrono::year(year) / part(4, 2) / part(6, 2)).ok());
}

/// Spreadsheets count days from 1900, so these are the years 1982 to 2064.
bool is_spreadsheet_date(const Decimal& number) {
  return number.magnitude() == 5 && number.digits(0, 1) >= 3 && number.digits(0, 1) < 6;
}

}  // namespace

Result<Time> read_epoch_time(std::string_view text) {
  const std::optional<Decimal> number = scan_decimal(text);
  if (!number) {
    return make_error(ErrorCode::bad_input,
                      "is neither like 2024-01-31 09:30:00 nor a number since 1970; describe it "
                      "with --time-format, such as \"%d %b %Y %H:%M\"");
  }
  if (is_compact_date(*number)) {
    return make_error(ErrorCode::bad_input,
                      "may be a date or a number since 1970; give --time-format, such as %Y%m%d, "
                      "or %s for seconds");
  }
  if (is_spreadsheet_date(*number)) {
    return make_error(ErrorCode::bad_input,
                      "looks like a spreadsheet's day number; save the column as dates, or give "
                      "--time-format %s if it counts seconds since 1970");
  }
  // Up to 11 digits are seconds, and each further three make the unit a thousand times finer.
  const int finer = std::clamp((number->magnitude() - 9) / 3, 0, 3) * 3;
  const int point = number->magnitude() - finer;
  if (point > 11) return to_time(absl::InfiniteFuture());
  const absl::Duration since =
      absl::Seconds(number->digits(0, point)) + absl::Nanoseconds(number->digits(point, 9));
  return to_time(absl::UnixEpoch() + (number->negative ? -since : since));
}

}  // namespace stela
