#include "store/follower_files.hpp"

#include "base/errors.hpp"
#include "store/folder.hpp"

namespace stela {

using rocksdb::IOStatus;

Result<std::shared_ptr<FollowerFiles>> FollowerFiles::open(const std::string& folder) {
  auto files = std::make_shared<FollowerFiles>(folder);
  STELA_TRY(read_existing_mark(folder));
  // Pinned before the mark and the manifest are read, so that both find the files they need.
  STELA_TRY(files->log_.pin_files());
  files->mark_ = STELA_TRY(read_existing_mark(folder));
  return files;
}

FollowerFiles::FollowerFiles(const std::string& folder)
    : FileSystemWrapper(FileSystem::Default()), folder_(folder), log_(folder) {}

Result<bool> FollowerFiles::is_outdated() const {
  const Mark now = STELA_TRY(Mark::read(folder_));
  return now.bypass_changes != mark_.bypass_changes ||
         (log_.first_broken() && now.oldest_wal != mark_.oldest_wal);
}

Result<bool> FollowerFiles::can_continue() {
  STELA_TRY(log_.pin_files());
  return log_.files().size() == settled_files_ && !mark_.bypasses_log() &&
         !STELA_TRY(is_outdated());
}

Result<void> FollowerFiles::advance_log() {
  const std::size_t known_files = settled_files_;
  STELA_TRY(log_.pin_files());
  STELA_TRY(log_.advance(mark_));
  // A synced file is only durable once its name is. Read-only volumes refuse, and have no need.
  if (log_.files().size() != known_files) std::ignore = sync_folder(*target(), folder_);
  return {};
}

// RocksDB lists the folder after it has read the manifest, and then replays the logs it finds.
IOStatus FollowerFiles::GetChildren(const std::string& folder, const rocksdb::IOOptions& options,
                                    std::vector<std::string>* names,
                                    rocksdb::IODebugContext* debug) {
  log_status_ = advance_log();
  if (!log_status_) return IOStatus::IOError(log_status_.error().message);
  IOStatus status = target()->GetChildren(folder, options, names, debug);
  std::erase_if(*names, [](const std::string& name) { return wal_number(name).has_value(); });
  for (const auto& [number, reader] : log_.files()) names->push_back(wal_name(number));
  return status;
}

IOStatus FollowerFiles::NewSequentialFile(const std::string& path,
                                          const rocksdb::FileOptions& options,
                                          std::unique_ptr<rocksdb::FSSequentialFile>* result,
                                          rocksdb::IODebugContext* debug) {
  const auto number = wal_number(path);
  if (!number) return target()->NewSequentialFile(path, options, result, debug);
  *result = log_.contents(*number);
  return IOStatus::OK();
}

IOStatus FollowerFiles::DeleteFile(const std::string& path, const rocksdb::IOOptions&,
                                   rocksdb::IODebugContext*) {
  return IOStatus::NotSupported("a read-only store does not delete", path);
}

}  // namespace stela
