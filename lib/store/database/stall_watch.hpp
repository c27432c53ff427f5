#pragma once

#include <mutex>

#include <rocksdb/listener.h>

#include "store/vitals.hpp"

namespace stela {

/// Counts the times during which any column family holds up writes.
class StallWatch final : public rocksdb::EventListener {
 public:
  void OnStallConditionsChanged(const rocksdb::WriteStallInfo& change) override {
    constexpr auto normal = rocksdb::WriteStallCondition::kNormal;
    const std::lock_guard lock(mutex_);
    const bool was_stalled = stalled_families_ > 0;
    stalled_families_ += int(change.condition.prev == normal) - int(change.condition.cur == normal);
    const auto now = std::chrono::steady_clock::now();
    if (was_stalled) past_.time += now - last_change_;
    if (!was_stalled && stalled_families_ > 0) ++past_.count;
    last_change_ = now;
  }

  WriteStalls stalls() const {
    const std::lock_guard lock(mutex_);
    WriteStalls stalls = past_;
    stalls.is_stalled = stalled_families_ > 0;
    if (stalls.is_stalled) stalls.time += std::chrono::steady_clock::now() - last_change_;
    return stalls;
  }

 private:
  mutable std::mutex mutex_;
  int stalled_families_ = 0;
  Deadline last_change_;
  WriteStalls past_;
};

}  // namespace stela
