#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <rocksdb/iterator.h>

#include <stela/base/result.hpp>

#include "store/database/status.hpp"
#include "store/format/keys.hpp"

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
class Env;
class FileSystem;
class WriteBatch;
}  // namespace rocksdb

namespace stela {

class StallWatch;
class StreamMemtables;
class Tidier;

/// Goes through one family's keys, as they were when it was made. When it is not `valid`, `status`
/// tells the end from a failure.
class Cursor {
 public:
  /// A key that an iterator refers to.
  struct Bound {
    explicit Bound(std::string text) : bytes(std::move(text)) {}

    std::string bytes;
    rocksdb::Slice key{bytes};
  };

  explicit Cursor(rocksdb::Iterator* iterator, std::unique_ptr<Bound> end = {})
      : end_(std::move(end)), iterator_(iterator) {}

  void seek(std::string_view key) { iterator_->Seek(key); }
  void seek_at_or_before(std::string_view key) { iterator_->SeekForPrev(key); }
  void seek_last() { iterator_->SeekToLast(); }
  void next() { iterator_->Next(); }
  void previous() { iterator_->Prev(); }

  bool valid() const { return iterator_->Valid(); }
  bool is_in(std::string_view prefix) const { return valid() && key().starts_with(prefix); }
  std::string_view key() const { return iterator_->key().ToStringView(); }
  std::string_view value() const { return iterator_->value().ToStringView(); }
  Result<void> status() const { return checked(iterator_->status()); }

 private:
  std::unique_ptr<Bound> end_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

enum class Access {
  keyed,         ///< A few keys, which are worth caching.
  sweep,         ///< A long pass, which should not displace what is cached.
  one_stream,    ///< In `streams`: only keys of the stream sought, with the help of filters.
  whole_stream,  ///< The same for many records, which are cached only if they are read often.
};

/// What a write does about the log.
enum class Logging {
  none,
  written,       ///< It hands the batch to the operating system.
  sync_follows,  ///< It may leave the writing to the sync.
  synced_first,  ///< Nothing of the batch can be read before it is synced.
};

/// The RocksDB database with Stela's column families. Thread-safe.
class Database {
 public:
  enum class Role { creator, writer, secondary };

  static Result<std::unique_ptr<Database>> open(const std::string& folder, Role role,
                                                const std::shared_ptr<rocksdb::FileSystem>& files,
                                                std::size_t memory_budget);

  Database();
  ~Database();

  Cursor cursor(Family family, Access access = Access::keyed) const;
  /// It ends with the keys that start with `prefix`, and so steps through no deleted ones past
  /// them.
  Cursor cursor_within(Family family, std::string_view prefix) const;
  /// One for each of `families`, for long passes. All see the same state.
  Result<std::vector<Cursor>> sweeps(std::initializer_list<Family> families) const;
  Result<std::optional<std::string>> get(Family family, std::string_view key) const;

  void put(rocksdb::WriteBatch& batch, Family family, std::string_view key,
           std::string_view value) const;
  void erase(rocksdb::WriteBatch& batch, Family family, std::string_view key) const;

  /// Speeds up the next write, which has records with these key prefixes.
  void prefetch_streams(std::span<const std::string_view> prefixes) const;

  Result<void> write(rocksdb::WriteBatch& batch, Logging logging) const;
  Result<void> sync_log() const;
  /// Rises with each write, once that can be read.
  std::uint64_t sequence() const;

  /// Moves everything from the log into table files.
  Result<void> flush() const;
  enum class Compression { usual, thorough };
  /// Rewrites every table file, without what has been overwritten or deleted.
  /// With `cancelled`, it heeds that in place of `cancel_compacting`.
  Result<void> compact(Compression compression, std::atomic<bool>* cancelled = nullptr) const;
  /// The same for the files of `tables` that have `key`.
  Result<void> compact_row(std::string_view key) const;
  /// Of the table files and the manifest in use.
  Result<std::set<std::string>> live_file_names() const;
  std::uint64_t table_file_bytes() const;
  /// The disk that it takes to flush, and then to rewrite the largest family.
  std::uint64_t working_bytes() const;
  /// Also those that RocksDB would leave for hours, such as a log that was empty at the opening.
  Result<void> delete_unused_files() const;
  /// Ends a `compact` on another thread.
  void cancel_compacting() const;
  bool is_compacting_cancelled() const { return compacting_cancelled_; }
  /// RocksDB never merges files whose keys rise, however small short sessions have left them.
  Result<void> merge_small_files() const;
  Result<void> verify_checksums() const;

  /// For what only backups need of it.
  rocksdb::DB& rocks() const { return *db_; }

  /// For a secondary: reads what the writer has added.
  Result<void> catch_up() const;

  const StallWatch& stall_watch() const { return *stall_watch_; }

 private:
  rocksdb::ColumnFamilyHandle* handle(Family family) const {
    return handles_[static_cast<std::size_t>(family)];
  }

  mutable std::atomic<bool> compacting_cancelled_ = false;
  std::shared_ptr<Tidier> tidier_;
  std::shared_ptr<StallWatch> stall_watch_;
  std::shared_ptr<const StreamMemtables> stream_memtables_;
  std::unique_ptr<rocksdb::Env> env_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<rocksdb::ColumnFamilyHandle*> handles_;
};

}  // namespace stela
