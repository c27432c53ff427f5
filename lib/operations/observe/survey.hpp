#pragma once

#include <chrono>
#include <memory>

#include "operations/observe/status.hpp"
#include "store/commit/disk_guard.hpp"

namespace stela {

/// What metrics and health need from the disk, or from behind a lock that is held while writing.
struct Survey {
  DiskGuard::Space space{};
  std::uint64_t used_bytes = 0;
  /// A damaged row must not hide the figures of the disk.
  Result<StoreStatus> status = StoreStatus();
};

/// Surveys on a thread of its own, one survey at a time. One that was costly is reused for a while.
/// If it is not done within `patience`, a recent one stands in, or else it fails with `timed_out`.
Result<std::shared_ptr<const Survey>> survey_of(const Store& store,
                                                std::chrono::milliseconds patience);

}  // namespace stela
