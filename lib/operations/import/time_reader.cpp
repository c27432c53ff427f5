#include "operations/import/time_reader.hpp"

#include <absl/strings/str_replace.h>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "base/text.hpp"
#include "operations/import/epoch_time.hpp"

namespace stela {
namespace {

Result<absl::TimeZone> load_zone(const std::string& name) {
  if (name.empty()) return absl::UTCTimeZone();
  const auto fixed = WrittenTime::scan("2000-01-01T00:00:00" + name);
  if (fixed && fixed->offset) {
    return absl::FixedTimeZone(static_cast<int>(std::chrono::seconds(*fixed->offset).count()));
  }
  absl::TimeZone zone;
  if (absl::LoadTimeZone(name, &zone)) return zone;
  return make_error(
      ErrorCode::bad_input,
      "the time zone {} is not a name such as Europe/Rome or an offset such as +02:00",
      excerpt(name));
}

}  // namespace

Result<TimeReader> TimeReader::create(const ImportOptions& options) {
  TimeReader reader;
  reader.zone_ = STELA_TRY(load_zone(options.timezone));
  reader.format_ = options.time_format;
  // Abseil's %Y takes any number of digits, and so all of 20240131.
  reader.abseil_format_ = absl::StrReplaceAll(options.time_format, {{"%%", "%%"}, {"%Y", "%E4Y"}});
  return reader;
}

Result<Time> TimeReader::read(std::string_view text, std::size_t offset) {
  text = trimmed(text);
  Result<Time> time = format_.empty() ? read_any(text, offset) : read_formatted(text);
  if (time) return time;
  return make_error(ErrorCode::bad_input, "the time {} {}", excerpt(text), time.error().message);
}

Result<void> TimeReader::check_order(const Input& input) const {
  if (order_ != Order::unknown || !first_doubt_) return {};
  return input.locate(first_doubt_->offset,
                      make_error(ErrorCode::bad_input,
                                 "day and month cannot be told apart in the time {}; give "
                                 "--time-format, such as \"%d/%m/%Y %H:%M\" or \"%m/%d/%Y\"",
                                 excerpt(first_doubt_->text)));
}

Result<Time> TimeReader::read_formatted(std::string_view text) const {
  absl::Time time;
  if (absl::ParseTime(abseil_format_, to_absl(text), zone_, &time, nullptr)) {
    return to_time(time);
  }
  return make_error(ErrorCode::bad_input, "does not match --time-format {}", excerpt(format_));
}

Result<Time> TimeReader::read_any(std::string_view text, std::size_t offset) {
  std::optional<WrittenTime> written = WrittenTime::scan(text);
  if (!written) return read_epoch_time(text);
  if (written->style == WrittenTime::Style::year_last) {
    STELA_TRY(order_day_and_month(*written, text, offset));
  }
  return written->resolve(zone_);
}

Result<void> TimeReader::order_day_and_month(WrittenTime& written, std::string_view text,
                                             std::size_t offset) {
  if ((written.day > 12) != (written.month > 12)) {
    const Order shown = written.day > 12 ? Order::day_first : Order::month_first;
    if (order_ != Order::unknown && order_ != shown) {
      return make_error(ErrorCode::bad_input,
                        "has day and month the other way round from an earlier one; correct it, "
                        "or give --time-format");
    }
    order_ = shown;
  } else if (written.day != written.month && !first_doubt_) {
    first_doubt_ = {std::string(text), offset};
  }
  if (order_ == Order::month_first) std::swap(written.day, written.month);
  return {};
}

}  // namespace stela
