#include "store/database/database.hpp"

#include <random>

#include <rocksdb/db.h>
#include <rocksdb/env.h>

#include "base/errors.hpp"
#include "store/database/releases.hpp"
#include "store/database/stall_watch.hpp"
#include "store/database/stream_memtable.hpp"
#include "store/database/tidier.hpp"
#include "store/database/tuning.hpp"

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

/// A block that enters the cache is unpacked into cold memory, and displaces another. Admitting a
/// sample spares most loads that, and what is read often gets in all the same.
bool is_sampled() {
  constexpr unsigned one_in = 8;
  thread_local std::minstd_rand random;
  return random() % one_in == 0;
}

rocksdb::ReadOptions read_options(Access access) {
  const bool is_in_stream = access == Access::one_stream || access == Access::whole_stream;
  rocksdb::ReadOptions options;
  options.fill_cache = access == Access::whole_stream ? is_sampled() : access != Access::sweep;
  options.prefix_same_as_start = is_in_stream;
  options.total_order_seek = !is_in_stream;
  options.ignore_range_deletions = true;  // Stela writes none
  releases::distrust_index_prefixes(options);
  return options;
}

Result<void> compact_range(rocksdb::DB& db, rocksdb::ColumnFamilyHandle& family,
                           const rocksdb::Slice* only, std::atomic<bool>& cancelled) {
  rocksdb::CompactRangeOptions options;
  options.canceled = &cancelled;
  options.exclusive_manual_compaction = false;
  options.allow_write_stall = true;  // rather than wait for a pause in the appends
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  const rocksdb::Status compacted = db.CompactRange(options, &family, only, only);
  return compacted.IsManualCompactionPaused() ? closed_error() : checked(compacted);
}

}  // namespace

Result<std::unique_ptr<Database>> Database::open(const std::string& folder, Role role,
                                                 const std::shared_ptr<rocksdb::FileSystem>& files,
                                                 std::size_t memory_budget) {
  auto database = std::make_unique<Database>();
  database->env_ = rocksdb::NewCompositeEnv(files);
  auto [options, stream_memtables, families] = tune(memory_budget);
  database->stream_memtables_ = std::move(stream_memtables);
  // A secondary's failures are mostly races with the writer, after which it tries again.
  options.info_log = forwarding_logger(role == Role::secondary ? LogLevel::info : LogLevel::error);
  options.env = database->env_.get();
  options.create_if_missing = options.create_missing_column_families = role == Role::creator;

  options.listeners.push_back(database->tidier_);
  options.listeners.push_back(database->stall_watch_);

  releases::Opened db{};
  rocksdb::Status status;
  if (role == Role::secondary) {
    options.max_open_files = -1;  // they are all pinned anyway
    status =
        rocksdb::DB::OpenAsSecondary(options, folder, folder, families, &database->handles_, &db);
  } else {
    status = rocksdb::DB::Open(options, folder, families, &database->handles_, &db);
  }
  database->db_ = std::unique_ptr<rocksdb::DB>(std::exchange(db, nullptr));
  // This is all that RocksDB says, whatever keeps it from opening that file.
  if (status.IsInvalidArgument() && status.ToString().find("Direct I/O") != std::string::npos) {
    return make_error(ErrorCode::io, "cannot open {}/CURRENT", folder);
  }
  // The mark has shown that this is a store, so whatever is not found has been lost.
  if (status.IsPathNotFound() || status.IsNotFound() || status.IsInvalidArgument()) {
    return Error{ErrorCode::damaged, status.ToString()};
  }
  STELA_TRY(checked(status));
  if (role != Role::secondary) {
    database->tidier_->start(*database->db_, *database->handle(Family::streams));
  }
  return database;
}

Database::Database()
    : tidier_(std::make_shared<Tidier>()), stall_watch_(std::make_shared<StallWatch>()) {}

Database::~Database() {
  if (!db_) return;
  tidier_->stop();
  for (auto* family : handles_) db_->DestroyColumnFamilyHandle(family).PermitUncheckedError();
}

Cursor Database::cursor(Family family, Access access) const {
  return Cursor(db_->NewIterator(read_options(access), handle(family)));
}

Cursor Database::cursor_within(Family family, std::string_view prefix) const {
  std::string past(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  if (past.empty()) return cursor(family);
  ++past.back();
  auto end = std::make_unique<Cursor::Bound>(std::move(past));
  rocksdb::ReadOptions options = read_options(Access::keyed);
  options.iterate_upper_bound = &end->key;
  return Cursor(db_->NewIterator(options, handle(family)), std::move(end));
}

Result<std::vector<Cursor>> Database::sweeps(std::initializer_list<Family> families) const {
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  for (const Family family : families) handles.push_back(handle(family));
  std::vector<rocksdb::Iterator*> iterators;
  STELA_TRY(checked(db_->NewIterators(read_options(Access::sweep), handles, &iterators)));
  return std::vector<Cursor>(iterators.begin(), iterators.end());
}

Result<std::optional<std::string>> Database::get(Family family, std::string_view key) const {
  // In a write buffer that is not RocksDB's own, its `Get` leaks an iterator.
  STELA_ASSERT(family != Family::streams && family != Family::outbox);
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

Result<void> Database::compact(Compression compression, std::atomic<bool>* cancelled) const {
  if (cancelled == nullptr) cancelled = &compacting_cancelled_;
  STELA_TRY(flush());
  for (auto* family : handles_) {
    const bool is_thorough = compression == Compression::thorough;
    if (is_thorough) {
      STELA_TRY(checked(db_->SetOptions(family, thorough_compression(family->GetName()))));
    }
    const Result<void> compacted = compact_range(*db_, *family, nullptr, *cancelled);
    if (is_thorough) STELA_TRY(checked(db_->SetOptions(family, usual_compression())));
    STELA_TRY(compacted);
  }
  return {};
}

Result<void> Database::compact_row(std::string_view key) const {
  const rocksdb::Slice only(key);
  return compact_range(*db_, *handle(Family::tables), &only, compacting_cancelled_);
}

Result<std::set<std::string>> Database::live_file_names() const {
  std::vector<std::string> paths;
  std::uint64_t manifest_bytes = 0;
  STELA_TRY(checked(db_->GetLiveFiles(paths, &manifest_bytes, /*flush_memtable=*/false)));
  std::set<std::string> names;
  for (const std::string& path : paths) names.insert(path.substr(path.rfind('/') + 1));
  return names;
}

Result<void> Database::delete_unused_files() const {
  STELA_TRY(checked(db_->DisableFileDeletions()));
  return checked(releases::enable_file_deletions(*db_));
}

std::uint64_t Database::table_file_bytes() const {
  std::uint64_t bytes = 0;
  db_->GetAggregatedIntProperty(rocksdb::DB::Properties::kLiveSstFilesSize, &bytes);
  return bytes;
}

std::uint64_t Database::working_bytes() const {
  std::uint64_t unflushed = 0;
  db_->GetAggregatedIntProperty(rocksdb::DB::Properties::kCurSizeAllMemTables, &unflushed);
  std::uint64_t largest = 0;
  for (auto* family : handles_) {
    std::uint64_t bytes = 0;
    db_->GetIntProperty(family, rocksdb::DB::Properties::kLiveSstFilesSize, &bytes);
    largest = std::max(largest, bytes);
  }
  return unflushed + unflushed / 2 + largest;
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
  Result<void> verified = checked(db_->VerifyChecksum());
  if (verified) return verified;
  // RocksDB takes a file whose size it fails to learn for an empty one.
  constexpr std::string_view seems_empty = "(0 bytes) to be an sstable: ";
  const std::string& message = verified.error().message;
  const std::size_t found = message.find(seems_empty);
  if (found == std::string::npos) return verified;
  const std::string path = message.substr(found + seems_empty.size());
  std::uint64_t bytes = 0;
  if (env_->GetFileSize(path, &bytes).ok() && bytes == 0) return verified;
  return make_error(ErrorCode::io, "cannot measure {}", path);
}

Result<void> Database::catch_up() const { return checked(db_->TryCatchUpWithPrimary()); }

}  // namespace stela
