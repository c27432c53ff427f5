#include "store/log_sync.hpp"

#include "base/errors.hpp"
#include "base/log.hpp"
#include "store/writer_files.hpp"

namespace stela {

LogSync::LogSync(const Database& database, WriterFiles& files, Position last)
    : database_(database), files_(files), position_(last) {
  files_.prepare_write(last, /*sync_follows=*/false);
}

Result<void> LogSync::write(rocksdb::WriteBatch& batch, Position last, Logging logging) {
  STELA_TRY(check_usable());
  // The log must not go on past a batch that it lacks, or recovery would find a gap.
  if (logging != Logging::none) STELA_TRY(sync_through(last_unlogged_));
  files_.prepare_write(position_, /*sync_follows=*/logging > Logging::written);
  STELA_TRY(record_failure(database_.write(batch, logging)));
  const std::lock_guard lock(mutex_);
  position_ = last;
  last_written_.store(last_written_ + 1, std::memory_order_release);
  if (logging == Logging::none) last_unlogged_ = last_written_;
  return {};
}

Result<void> LogSync::sync_through(Serial serial) {
  if (is_synced(serial)) return {};
  const std::lock_guard sync_lock(sync_mutex_);
  if (is_synced(serial)) return {};
  STELA_TRY(check_usable());

  // Taken before the sync, which covers at least this much.
  std::unique_lock lock(mutex_);
  const Serial written = last_written_;
  const Position position = position_;
  const bool has_unlogged = !is_synced(last_unlogged_);
  lock.unlock();
  const WalPlace place = files_.log_end();

  if (has_unlogged) STELA_TRY(record_failure(database_.flush()));
  STELA_TRY(record_failure(database_.sync_log()));
  last_synced_.store(written, std::memory_order_release);
  files_.mark().note_synced(position, place);
  return {};
}

Result<void> LogSync::check_usable() const {
  if (!failed_.load(std::memory_order_acquire)) return {};
  const std::lock_guard lock(mutex_);
  return located("the store takes no writes until it is reopened",
                 {ErrorCode::read_only, failure_->message});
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
