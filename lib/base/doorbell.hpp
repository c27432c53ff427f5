#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include <stela/base/types.hpp>

namespace stela {

/// `Deadline::max()` waits without a timer.
inline bool wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                       Deadline deadline, auto done) {
  if (deadline != Deadline::max()) return changed.wait_until(lock, deadline, done);
  changed.wait(lock, done);
  return true;
}

/// Wakes one thread. Ringing costs one atomic operation while that thread is busy.
class Doorbell {
 public:
  void ring() {
    if (rung_.exchange(true)) return;
    {
      const std::lock_guard between_check_and_sleep(mutex_);
    }
    changed_.notify_one();
  }

  /// Returns at once if it has rung since the last wait.
  void wait(Deadline deadline) {
    std::unique_lock lock(mutex_);
    wait_until(changed_, lock, deadline, [&] { return rung_.exchange(false); });
  }

 private:
  std::atomic<bool> rung_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace stela
