#include "store/commit/log_sync.hpp"

#include "base/errors.hpp"
#include "base/log.hpp"
#include "store/files/writer_files.hpp"

namespace stela {

LogSync::LogSync(const Database& database, WriterFiles& files, Position last)
    : database_(database), files_(files), written_{last, database.sequence(), {}} {
  files_.prepare_write(last, /*sync_follows=*/false);
}

Result<void> LogSync::write(rocksdb::WriteBatch& batch, Position last, Logging logging) {
  STELA_TRY(check_usable());
  files_.prepare_write(written_.position, /*sync_follows=*/logging > Logging::written);
  STELA_TRY(record_failure(database_.write(batch, logging)));
  const std::lock_guard lock(mutex_);
  written_ = {last, database_.sequence(), {}};
  last_written_.store(last_written_ + 1, std::memory_order_release);
  if (logging == Logging::none) last_unlogged_ = last_written_;
  return {};
}

Result<void> LogSync::set_bypassing(bool bypassing) {
  if (std::exchange(bypassing_, bypassing) == bypassing) return {};
  STELA_TRY(sync_through(last_unlogged_));
  return record_failure(files_.mark().set_bypassing(bypassing));
}

Result<void> LogSync::sync_through(Serial serial) {
  if (is_synced(serial)) return {};
  const std::lock_guard sync_lock(sync_mutex_);
  if (is_synced(serial)) return {};
  STELA_TRY(check_usable());

  // Taken before the sync, which covers at least this much.
  std::unique_lock lock(mutex_);
  const Serial written = last_written_;
  Watermark synced = written_;
  const bool has_unlogged = !is_synced(last_unlogged_);
  lock.unlock();
  synced.log = files_.log_end();

  if (has_unlogged) STELA_TRY(record_failure(database_.flush()));
  STELA_TRY(record_failure(database_.sync_log()));
  last_synced_.store(written, std::memory_order_release);
  files_.mark().note_synced(synced);
  return {};
}

Result<void> LogSync::check_usable() const {
  if (!failed_.load(std::memory_order_acquire)) return {};
  const std::lock_guard lock(mutex_);
  return located("the store takes no writes until it is reopened",
                 {ErrorCode::write_failed, failure_->message});
}

Result<void> LogSync::record_failure(Result<void> result) {
  if (result) return result;
  log(LogLevel::error, "the store has stopped taking writes: " + result.error().message);
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = result.error();
  failed_.store(true, std::memory_order_release);
  return result;
}

}  // namespace stela
