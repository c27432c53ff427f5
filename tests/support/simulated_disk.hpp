#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include <rocksdb/file_system.h>

#include <stela/store/store.hpp>

namespace stela::testing {

/// The real file system, with a record of what has been synced in one folder, from which it can
/// write out what a power loss would leave. The folder must start empty.
class SimulatedDisk final : public rocksdb::FileSystemWrapper,
                            public std::enable_shared_from_this<SimulatedDisk> {
 public:
  explicit SimulatedDisk(std::string folder)
      : FileSystemWrapper(Default()), folder_(std::move(folder)) {}

  Result<Store> open_store(StoreOptions options = {});

  /// Fills `target` with the synced files. With `random`, some of the rest has reached the disk
  /// too: sectors that were written in place in any order, appends and names up to some point.
  void copy_after_power_loss(const std::string& target, std::mt19937_64* random = nullptr) const;

  enum class Call { write, sync };

  /// Runs before each call on a log file, and fails it by returning false. It may block.
  using Hook = std::function<bool(Call)>;
  void set_log_hook(Hook hook);

  /// How many log files have been written over an earlier one.
  int reused_logs() const;

  const char* Name() const override { return "SimulatedDisk"; }
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* result,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus ReuseWritableFile(const std::string& path, const std::string& old_path,
                                      const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSWritableFile>* result,
                                      rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewRandomRWFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSRandomRWFile>* result,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewDirectory(const std::string& path, const rocksdb::IOOptions& options,
                                 std::unique_ptr<rocksdb::FSDirectory>* result,
                                 rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus RenameFile(const std::string& from, const std::string& to,
                               const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  struct Write {
    std::uint64_t offset;
    std::string bytes;
  };
  struct File {
    std::string synced;
    std::string appended;
    std::vector<Write> overwrites;
  };
  using Names = std::map<std::string, std::shared_ptr<File>>;

  class Handle;
  class Writable;
  class RandomAccess;
  class Directory;

  mutable std::mutex mutex_;
  std::string folder_;
  /// The folder's synced names, then its names after each later change.
  std::vector<Names> names_{1};
  Hook log_hook_;
  int reused_logs_ = 0;
};

}  // namespace stela::testing
