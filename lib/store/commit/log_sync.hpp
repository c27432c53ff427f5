#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include <stela/base/result.hpp>

#include "store/database/database.hpp"
#include "store/files/mark.hpp"

namespace stela {

class WriterFiles;

/// Writes batches, syncs the log, and knows how far each has come. After a failure it does neither.
/// One thread at a time writes; any may sync.
class LogSync {
 public:
  /// Counts batches.
  using Serial = std::uint64_t;

  LogSync(const Database& database, WriterFiles& files, Position last);

  /// `last` is the store's last position once the batch is in.
  Result<void> write(rocksdb::WriteBatch& batch, Position last, Logging logging);

  /// Call before a group's writes. The log must not go on past a batch that it lacks, or recovery
  /// would find a gap; so this flushes such batches when it stops bypassing the log.
  Result<void> set_bypassing(bool bypassing);

  Serial last_written() const { return last_written_.load(std::memory_order_acquire); }

  bool is_synced(Serial serial) const {
    return last_synced_.load(std::memory_order_acquire) >= serial;
  }

  /// Returns once the batches up to `serial` are durable.
  Result<void> sync_through(Serial serial);

  /// `write_failed` after a failure.
  Result<void> check_usable() const;

 private:
  Result<void> record_failure(Result<void> result);

  const Database& database_;
  WriterFiles& files_;

  mutable std::mutex mutex_;
  Watermark written_;
  bool bypassing_ = false;
  std::atomic<Serial> last_written_ = 0;
  Serial last_unlogged_ = 0;
  std::optional<Error> failure_;
  std::atomic<bool> failed_ = false;

  std::mutex sync_mutex_;
  std::atomic<Serial> last_synced_ = 0;
};

}  // namespace stela
