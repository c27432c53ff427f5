#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "drivers/drivers.hpp"

namespace stela::bench {
namespace {

/// The commits in flight, in a ring: they finish in the order of their submission.
class Window : private Completion {
 public:
  Window(EventLog& log, std::size_t size)
      : log_(log), appends_(size), starts_(size), refill_(std::max<std::size_t>(size / 8, 1)) {}
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() override { wait_for(submitted_); }

  /// The append to fill in next. A full window waits until an eighth of it is free, because a
  /// wake-up for each completion would cost more than the commit.
  Append& claim() {
    if (submitted_ - known_finished_ == appends_.size()) await(known_finished_ + refill_);
    return appends_[slot(submitted_)];
  }

  void submit(Clock::time_point started) {
    const auto& append = appends_[slot(submitted_)];
    starts_[slot(submitted_)] = started;
    log_.append_async(append, *this);
    ++submitted_;
    events_ += append.events.size();
  }

  Tally drain() {
    await(submitted_);
    return {events_, latencies_};
  }

 private:
  std::size_t slot(std::uint64_t commit) const { return commit % appends_.size(); }

  void finish(std::exception_ptr failure) override {
    const auto now = Clock::now();
    const std::lock_guard lock(mutex_);
    latencies_.record(now - starts_[slot(finished_)]);
    if (failure && !failure_) failure_ = std::move(failure);
    if (++finished_ == awaited_) reached_.notify_one();
  }

  /// Returns the first failure so far.
  std::exception_ptr wait_for(std::uint64_t commits) {
    std::unique_lock lock(mutex_);
    awaited_ = commits;
    reached_.wait(lock, [&] { return finished_ >= commits; });
    known_finished_ = finished_;
    return failure_;
  }

  void await(std::uint64_t commits) {
    if (const auto failure = wait_for(commits)) std::rethrow_exception(failure);
  }

  EventLog& log_;
  std::vector<Append> appends_;
  std::vector<Clock::time_point> starts_;
  std::size_t refill_;

  // The submitter and the completions each write to cache lines of their own.
  alignas(64) std::uint64_t submitted_ = 0;
  std::uint64_t known_finished_ = 0;
  std::uint64_t events_ = 0;

  alignas(64) std::mutex mutex_;
  std::condition_variable reached_;
  std::uint64_t finished_ = 0;
  std::uint64_t awaited_ = 0;
  Latencies latencies_;
  std::exception_ptr failure_;
};

}  // namespace

Tally drive_async(EventLog& log, AppendSource& source, const AsyncPlan& plan) {
  Window window(log, plan.in_flight);
  const auto begin = Clock::now();
  const auto deadline = plan.duration ? after(*plan.duration, begin) : Clock::time_point::max();
  auto started = begin;
  for (std::uint64_t commit = 0; started <= deadline && source.next(window.claim()); ++commit) {
    if (plan.commits_per_second) {
      started = after(Seconds(static_cast<double>(commit) / *plan.commits_per_second), begin);
      std::this_thread::sleep_until(started);
    } else {
      started = Clock::now();
    }
    window.submit(started);
  }
  return window.drain();
}

}  // namespace stela::bench
