#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace stela::domain {

/// Outdates every cached aggregate of a store. An erasure needs that for a followed stream, whose
/// version does not move. Thread-safe.
class CacheEra {
 public:
  /// Odd while snapshots are being dropped.
  std::uint64_t number() const { return number_; }

  /// Call it before the dropping, and again after.
  void turn() {
    const std::lock_guard lock(mutex_);
    ++number_;
  }

  /// Calls `submit`, unless the state, which is of `era`, may hold what has been erased.
  void allow_snapshot(std::uint64_t era, auto submit) {
    const std::lock_guard lock(mutex_);
    if (era == number_ && era % 2 == 0) submit();
  }

 private:
  std::mutex mutex_;
  std::atomic<std::uint64_t> number_ = 0;
};

}  // namespace stela::domain
