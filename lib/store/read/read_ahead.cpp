#include "store/read/read_ahead.hpp"

#include "base/thread_name.hpp"
#include "store/database/give_way.hpp"

namespace stela {
namespace {

constexpr std::size_t max_slice_bytes = 1 << 20;

}  // namespace

ReadAhead::ReadAhead(Lender callers, Lender helpers, Position first, Position last,
                     std::uint64_t slice_events)
    : first_(first),
      last_(last),
      slice_events_(slice_events),
      lend_(std::move(callers)),
      thread_([this, lend = std::move(helpers)] { run_thread(lend); }) {}

ReadAhead::~ReadAhead() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

const Run* ReadAhead::at(Position position) {
  if (position < first_) return nullptr;
  const auto pass_earlier_runs = [&] {
    while (!runs_.empty() && runs_.front().head.position < position) runs_ = runs_.subspan(1);
  };
  pass_earlier_runs();
  if (runs_.empty()) {
    const std::uint64_t wanted = (position.value - first_.value) / slice_events_;
    std::unique_lock lock(mutex_);
    while (current_ < wanted || !slice(current_).ready) {
      if (slice(current_).ready) {
        slice(current_++).ready = false;
        changed_.notify_all();
      } else if (can_claim()) {
        fetch_next(lock, lend_);
      } else {
        changed_.wait(lock);
      }
    }
    runs_ = slice(current_).runs;
    pass_earlier_runs();
  }
  return runs_.empty() || runs_.front().first > position ? nullptr : &runs_.front();
}

bool ReadAhead::can_claim() const {
  return unclaimed_ < current_ + slices_.size() && first_ + unclaimed_ * slice_events_ <= last_;
}

void ReadAhead::Slice::fill(RunCursor& cursor, Position first, Position last) {
  bytes.reserve(max_slice_bytes);
  // Together, the two threads may occupy every core.
  thread_local GiveWay give_way;
  std::size_t offered_at = 0;
  for (Position next = first; next <= last;) {
    if (bytes.size() >= offered_at + record_target_bytes) {
      offered_at = bytes.size();
      give_way.offer();
    }
    const auto fetched = cursor.at(next);
    if (!fetched || bytes.size() + (*fetched)->segments.size() > max_slice_bytes) break;
    Run& run = runs.emplace_back(**fetched);
    const std::size_t offset = bytes.size();
    run.segments = std::string_view(bytes.append(run.segments)).substr(offset);
    next = run.head.position + 1;
  }
}

void ReadAhead::fetch_next(std::unique_lock<std::mutex>& lock, const Lender& lend) {
  const Position first = first_ + unclaimed_ * slice_events_;
  const Position last = std::min(last_, first + slice_events_ - 1);
  Slice& claimed = slice(unclaimed_++);
  lock.unlock();
  claimed.runs.clear();
  claimed.bytes.clear();
  lend([&](RunCursor& cursor) { claimed.fill(cursor, first, last); });
  lock.lock();
  claimed.ready = true;
  changed_.notify_all();
}

void ReadAhead::run_thread(const Lender& lend) {
  name_this_thread("stela-read");
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || can_claim(); });
    if (stopping_) return;
    fetch_next(lock, lend);
  }
}

}  // namespace stela
