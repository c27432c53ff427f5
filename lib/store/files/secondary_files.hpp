#pragma once

#include <memory>
#include <string>
#include <vector>

#include <rocksdb/file_system.h>

#include "store/files/checked_manifest.hpp"
#include "store/files/pinned_tables.hpp"
#include "store/files/wal_chain.hpp"

namespace stela {

class Database;

/// The file system as a read-only RocksDB sees it, while another process may be writing: the synced
/// files of one moment, which stay readable whatever the writer does next. Only the log grows.
class SecondaryFiles final : public rocksdb::FileSystemWrapper {
 public:
  /// It can fail for having lost a race with the writer.
  static Result<std::shared_ptr<SecondaryFiles>> open(const std::string& folder);

  explicit SecondaryFiles(const std::string& folder);

  const Mark& mark() const { return mark_; }
  const WalChain& log() const { return log_; }

  /// RocksDB passes over a table file that it cannot open, and shows an older state instead.
  Result<void> check_all_tables_in_use(const Database& database) const;

  /// Takes in what the log has gained. False if RocksDB cannot catch up with that alone: after a
  /// new log file, or a bypass of the log.
  Result<bool> advance();

  const char* Name() const override { return "StelaSecondaryFiles"; }
  rocksdb::IOStatus GetChildren(const std::string& folder, const rocksdb::IOOptions& options,
                                std::vector<std::string>* names,
                                rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus FileExists(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus GetFileSize(const std::string& path, const rocksdb::IOOptions& options,
                                std::uint64_t* bytes, rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* result,
                                      rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                                        rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  Result<void> capture();
  Result<bool> is_log_overtaken() const;

  std::string folder_;
  Mark mark_;
  WalChain log_;
  std::size_t log_files_ = 0;
  CheckedManifest manifest_;
  PinnedTables tables_;
};

}  // namespace stela
