#include "store/database.hpp"

#include <rocksdb/db.h>
#include <rocksdb/env.h>

#include "base/errors.hpp"
#include "store/stream_memtable.hpp"
#include "store/tidier.hpp"
#include "store/tuning.hpp"

namespace stela {
namespace {

/// The first row of small files that is long enough to be worth merging, if there is one.
std::vector<std::string> small_neighbours(const std::vector<rocksdb::SstFileMetaData>& files) {
  constexpr std::uint64_t small_bytes = 256 << 10;
  constexpr std::size_t worth_merging = 8;
  std::vector<std::string> names;
  for (const auto& file : files) {
    if (file.size < small_bytes) {
      names.push_back(file.name);
    } else if (names.size() < worth_merging) {
      names.clear();
    } else {
      break;
    }
  }
  if (names.size() < worth_merging) names.clear();
  return names;
}

}  // namespace

Result<std::unique_ptr<Database>> Database::open(const std::string& folder, Role role,
                                                 const std::shared_ptr<rocksdb::FileSystem>& files,
                                                 std::size_t memory_budget) {
  auto database = std::make_unique<Database>();
  database->follows_ = role == Role::follower;
  database->env_ = rocksdb::NewCompositeEnv(files);
  auto [options, stream_memtables, families] = tune(memory_budget);
  database->stream_memtables_ = std::move(stream_memtables);
  // A follower's failures are mostly races with the writer, after which it tries again.
  options.info_log = forwarding_logger(role == Role::follower ? LogLevel::info : LogLevel::error);
  options.env = database->env_.get();
  options.create_if_missing = options.create_missing_column_families = role == Role::creator;

  options.listeners.push_back(database->tidier_);

  rocksdb::DB* db = nullptr;
  rocksdb::Status status;
  if (role == Role::follower) {
    options.max_open_files = -1;  // an open file stays readable after the writer has deleted it
    status =
        rocksdb::DB::OpenAsSecondary(options, folder, folder, families, &database->handles_, &db);
  } else {
    status = rocksdb::DB::Open(options, folder, families, &database->handles_, &db);
  }
  database->db_.reset(db);
  // The mark has shown that this is a store, so whatever is not found has been lost.
  if (status.IsPathNotFound() || status.IsNotFound() || status.IsInvalidArgument()) {
    return Error{ErrorCode::damaged, status.ToString()};
  }
  STELA_TRY(checked(status));
  if (role != Role::follower) database->tidier_->start(*db, *database->handle(Family::streams));
  return database;
}

Database::Database() : tidier_(std::make_shared<Tidier>()) {}

Database::~Database() {
  if (!db_) return;
  tidier_->stop();
  for (auto* family : handles_) db_->DestroyColumnFamilyHandle(family).PermitUncheckedError();
}

Cursor Database::cursor(Family family, Access access) const {
  rocksdb::ReadOptions options;
  options.fill_cache = access != Access::sweep;
  options.prefix_same_as_start = access == Access::one_stream;
  options.total_order_seek = access != Access::one_stream;
  options.ignore_range_deletions = true;  // Stela writes none
  return Cursor(db_->NewIterator(options, handle(family)));
}

Result<std::optional<std::string>> Database::get(Family family, std::string_view key) const {
  std::string value;
  const rocksdb::Status status = db_->Get({}, handle(family), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  STELA_TRY(checked(status));
  return value;
}

void Database::put(rocksdb::WriteBatch& batch, Family family, std::string_view key,
                   std::string_view value) const {
  STELA_ASSERT(batch.Put(handle(family), key, value).ok());
}

void Database::erase(rocksdb::WriteBatch& batch, Family family, std::string_view key) const {
  STELA_ASSERT(batch.Delete(handle(family), key).ok());
}

void Database::prefetch_streams(std::span<const std::string_view> prefixes) const {
  stream_memtables_->prefetch(prefixes);
}

Result<void> Database::write(rocksdb::WriteBatch& batch, Logging logging) const {
  rocksdb::WriteOptions options;
  options.sync = logging == Logging::synced_first;
  options.disableWAL = logging == Logging::none;
  return checked(db_->Write(options, &batch));
}

Result<void> Database::sync_log() const { return checked(db_->SyncWAL()); }

std::uint64_t Database::sequence() const { return db_->GetLatestSequenceNumber(); }

Result<void> Database::flush() const {
  rocksdb::FlushOptions options;
  options.allow_write_stall = true;  // rather than wait for compactions first
  return checked(db_->Flush(options, handles_));
}

Result<void> Database::compact() const {
  STELA_TRY(flush());
  rocksdb::CompactRangeOptions everything;
  everything.canceled = &compacting_cancelled_;
  everything.exclusive_manual_compaction = false;
  everything.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  for (auto* family : handles_) {
    STELA_TRY(checked(db_->SetOptions(family, thorough_compression(family->GetName()))));
    const rocksdb::Status compacted = db_->CompactRange(everything, family, nullptr, nullptr);
    STELA_TRY(checked(db_->SetOptions(family, usual_compression())));
    if (compacted.IsManualCompactionPaused()) return closed_error();
    STELA_TRY(checked(compacted));
  }
  return {};
}

void Database::cancel_compacting() const { compacting_cancelled_ = true; }

Result<void> Database::merge_small_files() const {
  rocksdb::CompactionOptions options;
  options.compression = rocksdb::kDisableCompressionOption;  // which means the family's own
  for (auto* family : handles_) {
    rocksdb::ColumnFamilyMetaData layout;
    db_->GetColumnFamilyMetaData(family, &layout);
    const rocksdb::LevelMetaData& last = layout.levels.back();
    const std::vector<std::string> names = small_neighbours(last.files);
    if (names.empty()) continue;
    const rocksdb::Status status = db_->CompactFiles(options, family, names, last.level);
    // It is refused if a compaction has got to one of the files first.
    if (!status.IsAborted() && !status.IsInvalidArgument()) STELA_TRY(checked(status));
  }
  return {};
}

Result<void> Database::verify_checksums() const {
  const rocksdb::Status status = db_->VerifyChecksum();
  // It opens each file anew, and a live writer may have merged one away. Cursors still read that.
  return follows_ && status.IsPathNotFound() ? Result<void>() : checked(status);
}

Result<void> Database::catch_up() const { return checked(db_->TryCatchUpWithPrimary()); }

}  // namespace stela
