#include "store/database.hpp"

#include <algorithm>

#include <rocksdb/db.h>
#include <rocksdb/env.h>

#include "base/errors.hpp"
#include "store/tuning.hpp"

namespace stela {

Result<std::unique_ptr<Database>> Database::open(const std::string& folder, Role role,
                                                 const std::shared_ptr<rocksdb::FileSystem>& files,
                                                 std::size_t memory_budget) {
  auto database = std::make_unique<Database>();
  database->env_ = rocksdb::NewCompositeEnv(files);
  auto [options, families] = tune(memory_budget);
  options.env = database->env_.get();
  options.create_if_missing = options.create_missing_column_families = role == Role::creator;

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
  return database;
}

Database::Database() = default;

Database::~Database() {
  if (!db_) return;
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

Result<void> Database::write(rocksdb::WriteBatch& batch, bool sync_first) const {
  rocksdb::WriteOptions options;
  options.sync = sync_first;
  return checked(db_->Write(options, &batch));
}

Result<void> Database::sync_log() const { return checked(db_->SyncWAL()); }

Result<void> Database::flush() const {
  rocksdb::FlushOptions options;
  options.allow_write_stall = true;  // rather than wait for compactions first
  return checked(db_->Flush(options, handles_));
}

Result<void> Database::compact() const {
  STELA_TRY(flush());
  for (auto* family : handles_) STELA_TRY(checked(db_->CompactRange({}, family, nullptr, nullptr)));
  return {};
}

Result<void> Database::merge_small_outbox_files() const {
  constexpr std::uint64_t small_bytes = 256 << 10;
  constexpr std::size_t worth_merging = 16;

  rocksdb::ColumnFamilyMetaData outbox;
  db_->GetColumnFamilyMetaData(handle(Family::outbox), &outbox);
  std::vector<const rocksdb::SstFileMetaData*> files;
  for (const auto& level : outbox.levels) {
    for (const auto& file : level.files) files.push_back(&file);
  }
  std::ranges::sort(files, std::greater(), &rocksdb::SstFileMetaData::smallestkey);
  const auto large =
      std::ranges::find_if(files, [](auto* file) { return file->size > small_bytes; });
  if (std::cmp_less(large - files.begin(), worth_merging)) return {};

  rocksdb::CompactRangeOptions options;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForce;
  const rocksdb::Slice begin = (*std::prev(large))->smallestkey;
  return checked(db_->CompactRange(options, handle(Family::outbox), &begin, nullptr));
}

Result<void> Database::verify_checksums() const { return checked(db_->VerifyChecksum()); }

Result<void> Database::catch_up() const { return checked(db_->TryCatchUpWithPrimary()); }

}  // namespace stela
