#pragma once

#include <memory>
#include <string>
#include <vector>

#include <rocksdb/file_system.h>

#include "store/wal_chain.hpp"

namespace stela {

/// The file system as a read-only RocksDB sees it, while another process may be writing: an
/// unbroken, synced log, whose files stay readable even if the writer retires them.
class FollowerFiles final : public rocksdb::FileSystemWrapper {
 public:
  static Result<std::shared_ptr<FollowerFiles>> open(const std::string& folder);

  explicit FollowerFiles(const std::string& folder);

  /// As it was before RocksDB was opened.
  const Mark& mark() const { return mark_; }
  const WalChain& log() const { return log_; }

  /// Why RocksDB's last look at the log failed, if it did.
  const Result<void>& log_status() const { return log_status_; }

  /// Whether the log that RocksDB has replayed may not fit the tables that it found, or stops
  /// short.
  Result<bool> is_outdated() const;

  /// Whether RocksDB can catch up from here. It cannot across a flush, after which it may keep a
  /// replayed row above its newer value; and a flush follows a new log file, or a bypass of the
  /// log.
  Result<bool> can_continue();
  void settle() { settled_files_ = log_.files().size(); }

  const char* Name() const override { return "StelaFollowerFiles"; }
  rocksdb::IOStatus GetChildren(const std::string& folder, const rocksdb::IOOptions& options,
                                std::vector<std::string>* names,
                                rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* result,
                                      rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  Result<void> advance_log();

  std::string folder_;
  Mark mark_;
  WalChain log_;
  Result<void> log_status_;
  std::size_t settled_files_ = 0;
};

}  // namespace stela
