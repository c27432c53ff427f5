#include "store/read/pass_helper.hpp"

namespace stela {
namespace {

constexpr std::uint64_t long_pass_bytes = 2 << 20;
constexpr std::uint64_t slice_bytes = 400 << 10;

}  // namespace

const Run* PassHelper::fetched(Position position, Position last) {
  if (position < latest_ || position > next_) forget();
  if (ahead_ && position > ahead_->last()) ahead_.reset();
  if (!ahead_ && consecutive_bytes_ > (is_eager_ ? 0 : 2 * long_pass_bytes)) {
    consider_reading_ahead(position, last);
  }
  return ahead_ ? ahead_->at(position) : nullptr;
}

void PassHelper::note(const Run& run) {
  if (run.first == latest_) return;  // a read has gone on where the one before it stopped
  latest_ = run.first;
  next_ = run.head.position + 1;
  consecutive_events_ += next_.value - latest_.value;
  consecutive_bytes_ += run.segments.size();
}

void PassHelper::rest_if_done() {
  if (ahead_ && next_ > ahead_->last()) ahead_.reset();
}

void PassHelper::forget() {
  ahead_.reset();
  latest_ = next_ = {};
  consecutive_events_ = consecutive_bytes_ = 0;
}

void PassHelper::consider_reading_ahead(Position position, Position last) {
  static const bool has_second_core = std::thread::hardware_concurrency() > 1;
  // A gap has many events in a few bytes.
  const auto event_bytes = std::max<std::uint64_t>(consecutive_bytes_ / consecutive_events_, 1);
  if (has_second_core && event_bytes < slice_bytes &&
      last > position + long_pass_bytes / event_bytes) {
    ahead_ = std::make_unique<ReadAhead>(make_lender_(), make_lender_(), position, last,
                                         slice_bytes / event_bytes);
  }
}

}  // namespace stela
