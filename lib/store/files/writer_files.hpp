#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <rocksdb/file_system.h>

#include "store/files/checked_manifest.hpp"
#include "store/files/folder.hpp"
#include "store/files/mark.hpp"
#include "store/files/wal_chain.hpp"
#include "store/files/wal_writer.hpp"

namespace stela {

/// The file system as the writing RocksDB sees it: the real one, but for the log files, which are
/// framed and reused. It holds the folder's lock.
class WriterFiles final : public rocksdb::FileSystemWrapper {
 public:
  /// Checks the log and the manifest against the mark, before RocksDB recovers from it.
  static Result<std::shared_ptr<WriterFiles>> open(const std::shared_ptr<rocksdb::FileSystem>& base,
                                                   const std::string& folder, ClaimedFolder claim);

  WriterFiles(const std::shared_ptr<rocksdb::FileSystem>& base, std::string folder,
              FileDescriptor lock, std::unique_ptr<MarkWriter> mark);

  MarkWriter& mark() { return *mark_; }

  /// Until `finish_recovery`.
  const WalChain& recovered_log() const { return *recovered_; }

  /// Nothing in a store that is being created.
  const std::optional<CheckedManifest>& recovered_manifest() const { return recovered_manifest_; }

  /// Deletes what RocksDB has asked to. Until now nothing was, in case the store proves damaged.
  void finish_recovery();

  /// Call before each write to RocksDB. If a sync follows, the log is left for it to write.
  void prepare_write(Position position_before, bool sync_follows) {
    position_before_.store(position_before.value, std::memory_order_relaxed);
    sync_follows_.store(sync_follows, std::memory_order_relaxed);
  }

  /// The end of what RocksDB has appended, all of which its next sync covers.
  WalPlace log_end() const;

  /// Of the log file that is being written.
  std::uint64_t log_number() const;

  /// Deletes the files that wait for reuse, and keeps no more.
  Result<void> drop_spares();
  /// Keeps retired files for reuse, from now on.
  void keep_spares();

  /// Why a file could not be deleted, if that has happened since the last call.
  Result<void> take_deletion_failure();

  const char* Name() const override { return "StelaWriterFiles"; }
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* result,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* result,
                                      rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  class LogFile;

  Result<void> check_manifest(const Mark& mark);
  rocksdb::IOStatus begin_log(const std::string& path, std::uint64_t number,
                              std::unique_ptr<rocksdb::FSWritableFile>* result);
  rocksdb::IOStatus delete_or_keep(const std::string& path);
  rocksdb::IOStatus provide_file(const std::string& path);
  bool keep_as_spare(const std::string& path, std::uint64_t number);

  std::string folder_;
  FileDescriptor lock_;
  std::unique_ptr<MarkWriter> mark_;
  std::optional<WalChain> recovered_;
  std::optional<CheckedManifest> recovered_manifest_;
  std::atomic<std::uint64_t> position_before_ = 0;
  std::atomic<bool> sync_follows_ = false;

  mutable std::mutex mutex_;
  std::shared_ptr<WalWriter> current_;
  std::vector<std::string> spares_;
  std::size_t room_for_spares_ = 0;
  Result<void> deletion_failure_;
  std::optional<std::vector<std::string>> postponed_deletions_{std::in_place};
};

}  // namespace stela
