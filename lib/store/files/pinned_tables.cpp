#include "store/files/pinned_tables.hpp"

#include <cerrno>
#include <fcntl.h>

#include "base/errors.hpp"
#include "store/backup/files.hpp"
#include "store/files/folder.hpp"

namespace stela {
namespace {

class PinnedFile final : public rocksdb::FSRandomAccessFile {
 public:
  PinnedFile(const std::string& path, const FileDescriptor& file) : path_(path), file_(file) {}

  rocksdb::IOStatus Read(std::uint64_t offset, std::size_t size, const rocksdb::IOOptions&,
                         rocksdb::Slice* result, char* scratch,
                         rocksdb::IODebugContext*) const override {
    std::size_t filled = 0;
    while (filled < size) {
      const ssize_t got = ::pread(file_.get(), scratch + filled, size - filled,
                                  static_cast<off_t>(offset + filled));
      if (got < 0) return rocksdb::IOStatus::IOError(errno_error("cannot read " + path_).message);
      if (got == 0) break;
      filled += got;
    }
    *result = {scratch, filled};
    return rocksdb::IOStatus::OK();
  }

 private:
  const std::string& path_;
  const FileDescriptor& file_;
};

}  // namespace

Result<PinnedTables> PinnedTables::open(const std::string& folder) {
  PinnedTables tables;
  for (const std::string& name : STELA_TRY(backup::names_in(folder))) {
    if (!name.ends_with(".sst")) continue;
    const std::string path = path_in(folder, name);
    FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno != ENOENT) return errno_error("cannot open " + path);
    if (file) tables.files_.emplace(path, std::move(file));
  }
  return tables;
}

Result<void> PinnedTables::keep_listed(const CheckedManifest& manifest) {
  std::erase_if(files_, [&](const auto& file) { return !manifest.tables().contains(file.first); });
  for (const auto& [path, bytes] : manifest.tables()) {
    std::optional<std::uint64_t> found;
    if (files_.contains(path)) found = STELA_TRY(backup::size_of(files_.at(path), path));
    STELA_TRY(manifest.check_table(path, found));
  }
  return {};
}

std::unique_ptr<rocksdb::FSRandomAccessFile> PinnedTables::contents(const std::string& path) const {
  const auto found = files_.find(path);
  if (found == files_.end()) return nullptr;
  return std::make_unique<PinnedFile>(found->first, found->second);
}

}  // namespace stela
