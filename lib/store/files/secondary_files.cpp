#include "store/files/secondary_files.hpp"

#include <rocksdb/db.h>

#include "base/errors.hpp"
#include "store/database/database.hpp"
#include "store/files/folder.hpp"

namespace stela {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

Result<std::shared_ptr<SecondaryFiles>> SecondaryFiles::open(const std::string& folder) {
  auto files = std::make_shared<SecondaryFiles>(folder);
  STELA_TRY(files->capture());
  return files;
}

SecondaryFiles::SecondaryFiles(const std::string& folder)
    : FileSystemWrapper(FileSystem::Default()), folder_(folder), log_(folder) {}

// The order matters. The mark names no log that was retired before the first pins. And the manifest
// comes after the log, so it has every deferred commit that precedes a logged one.
Result<void> SecondaryFiles::capture() {
  STELA_TRY(read_existing_mark(folder_));
  STELA_TRY(log_.pin_files());
  mark_ = STELA_TRY(read_existing_mark(folder_));
  STELA_TRY(log_.pin_files());
  STELA_TRY(log_.advance(mark_));
  log_files_ = log_.files().size();
  if (STELA_TRY(is_log_overtaken())) {
    return make_error(ErrorCode::busy, "the writer changes the store faster than it can be opened");
  }
  manifest_ = STELA_TRY(CheckedManifest::read(folder_));
  tables_ = STELA_TRY(PinnedTables::open(folder_));
  STELA_TRY(manifest_.check(mark_));
  STELA_TRY(tables_.keep_listed(manifest_));
  // A synced file is only durable once its name is. Read-only volumes refuse, and have no need.
  std::ignore = sync_folder(*target(), folder_);
  return {};
}

/// Whether the log may stop short because a file was retired before it could be pinned.
Result<bool> SecondaryFiles::is_log_overtaken() const {
  return log_.first_broken() && STELA_TRY(Mark::read(folder_)).oldest_wal != mark_.oldest_wal;
}

Result<void> SecondaryFiles::check_all_tables_in_use(const Database& database) const {
  std::vector<rocksdb::LiveFileMetaData> in_use;
  database.rocks().GetLiveFilesMetaData(&in_use);
  std::map<std::string, std::uint64_t> unused = manifest_.tables();
  for (const auto& file : in_use) unused.erase(path_in(folder_, file.relative_filename));
  if (unused.empty()) return {};
  STELA_TRY(check_table_contents(unused));
  return make_error(ErrorCode::damaged, "{} is not the file that {} lists", unused.begin()->first,
                    manifest_.path());
}

Result<bool> SecondaryFiles::advance() {
  STELA_TRY(log_.pin_files());
  if (log_.files().size() != log_files_ || mark_.bypasses_log()) return false;
  STELA_TRY(log_.advance(mark_));
  return STELA_TRY(Mark::read(folder_)).bypass_changes == mark_.bypass_changes &&
         !STELA_TRY(is_log_overtaken());
}

// RocksDB lists the folder to find the logs.
IOStatus SecondaryFiles::GetChildren(const std::string&, const IOOptions&,
                                     std::vector<std::string>* names, IODebugContext*) {
  names->clear();
  for (const auto& [number, reader] : log_.files()) names->push_back(wal_name(number));
  return IOStatus::OK();
}

IOStatus SecondaryFiles::FileExists(const std::string& path, const IOOptions& options,
                                    IODebugContext* debug) {
  return path == manifest_.path() ? IOStatus::OK() : target()->FileExists(path, options, debug);
}

IOStatus SecondaryFiles::GetFileSize(const std::string& path, const IOOptions&,
                                     std::uint64_t* bytes, IODebugContext*) {
  const auto found = manifest_.tables().find(path);
  if (found == manifest_.tables().end()) return IOStatus::PathNotFound(path);
  *bytes = found->second;
  return IOStatus::OK();
}

IOStatus SecondaryFiles::NewSequentialFile(const std::string& path, const rocksdb::FileOptions&,
                                           std::unique_ptr<rocksdb::FSSequentialFile>* result,
                                           IODebugContext*) {
  const auto number = wal_number(path);
  *result = number ? log_.contents(*number) : manifest_.contents(path);
  return *result ? IOStatus::OK() : IOStatus::PathNotFound(path);
}

IOStatus SecondaryFiles::NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions&,
                                             std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                                             IODebugContext*) {
  *result = tables_.contents(path);
  return *result ? IOStatus::OK() : IOStatus::PathNotFound(path);
}

IOStatus SecondaryFiles::DeleteFile(const std::string& path, const IOOptions&, IODebugContext*) {
  return IOStatus::NotSupported("a read-only store does not delete", path);
}

}  // namespace stela
