#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>

#include <stela/store/store.hpp>

#include "base/meters.hpp"

namespace stela {

struct CommitMeters {
  /// Each commit counts as having waited as long as the first of its group.
  DurationHistogram durations;
  SizeHistogram group_sizes;
  /// By the number of the `ErrorCode`.
  std::array<Counter, 64> errors;
  /// Asynchronous commits that found the queue full.
  Counter refused;

  void count(ErrorCode code) { errors[static_cast<std::size_t>(code)].add(); }
  std::uint64_t count_of(ErrorCode code) const {
    return code == ErrorCode::busy ? refused.value()
                                   : errors[static_cast<std::size_t>(code)].value();
  }
};

/// When RocksDB slowed or stopped writes, to let its flushes and compactions catch up.
struct WriteStalls {
  std::uint64_t count = 0;
  std::chrono::nanoseconds time{0};
  bool is_stalled = false;
};

/// What an open store knows of itself without asking the disk.
struct Vitals {
  /// Null in a read-only store.
  std::shared_ptr<const CommitMeters> commits{};
  WriteStalls stalls{};
  /// `write_failed` after a failed write.
  Result<void> writable{};
  /// How long the oldest unfinished commit has waited.
  std::chrono::nanoseconds longest_wait{0};
};

/// It never waits for I/O, and fails only with `closed`.
Result<Vitals> vitals_of(const Store& store);

}  // namespace stela
