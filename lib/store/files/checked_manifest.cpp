#include "store/files/checked_manifest.hpp"

#include <cerrno>
#include <charconv>
#include <fcntl.h>

#include "base/errors.hpp"
#include "store/backup/files.hpp"
#include "store/backup/live_files.hpp"
#include "store/files/folder.hpp"
#include "store/repair/manifest.hpp"

namespace stela {
namespace {

class FileInMemory final : public rocksdb::FSSequentialFile {
 public:
  explicit FileInMemory(std::string bytes) : bytes_(std::move(bytes)) {}

  rocksdb::IOStatus Read(std::size_t size, const rocksdb::IOOptions&, rocksdb::Slice* result,
                         char* scratch, rocksdb::IODebugContext*) override {
    *result = {scratch, bytes_.copy(scratch, size, offset_)};
    offset_ += result->size();
    return rocksdb::IOStatus::OK();
  }

  rocksdb::IOStatus Skip(std::uint64_t) override { return rocksdb::IOStatus::NotSupported(); }

 private:
  std::string bytes_;
  std::size_t offset_ = 0;
};

/// A failure to read is no damage here: it may pass, and a reader then tries again.
Result<std::string> read_durably(const std::string& path, std::string_view remark = {}) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno != ENOENT) return errno_error("cannot open " + path);
  if (!file) return make_error(ErrorCode::damaged, "{}{} is missing", path, remark);
  Result<std::string> bytes = backup::read_whole(file, path);
  if (!bytes) return Error{ErrorCode::io, bytes.error().message};
  STELA_TRY(sync_what_was_read(file, path));
  return bytes;
}

}  // namespace

std::optional<std::uint64_t> manifest_number(std::string_view path) {
  constexpr std::string_view prefix = "MANIFEST-";
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (!name.starts_with(prefix)) return std::nullopt;
  const char* end = name.data() + name.size();
  std::uint64_t number = 0;
  const auto [rest, error] = std::from_chars(name.data() + prefix.size(), end, number);
  return error == std::errc() && rest == end ? std::optional(number) : std::nullopt;
}

Result<CheckedManifest> CheckedManifest::read(const std::string& folder) {
  CheckedManifest manifest;
  manifest.folder_ = folder;
  const std::string current_path = path_in(folder, current_name);
  manifest.current_ = STELA_TRY(read_durably(current_path));
  const std::string name = manifest.current_.substr(0, manifest.current_.size() - 1);
  if (!manifest.current_.ends_with('\n') || name.find('/') != std::string::npos ||
      !manifest_number(name)) {
    return make_error(ErrorCode::damaged, "{} names no manifest", current_path);
  }
  manifest.path_ = path_in(folder, name);
  manifest.bytes_ = STELA_TRY(read_durably(manifest.path_, ", which CURRENT names,"));
  return manifest;
}

Result<void> CheckedManifest::check(const Mark& mark) {
  bytes_.resize(salvage::Manifest::intact_bytes(bytes_));
  if (const std::uint64_t synced = mark.synced_of_manifest(*manifest_number(path_));
      bytes_.size() < synced) {
    return make_error(ErrorCode::damaged,
                      "{} is damaged or cut short at byte {}, and was synced up to byte {}", path_,
                      bytes_.size(), synced);
  }
  const auto manifest = salvage::Manifest::parse(bytes_);
  if (!manifest.is_sound || manifest.is_cut_short(mark)) {
    return make_error(ErrorCode::damaged, "{} is damaged or cut short", path_);
  }
  for (const auto& [number, table] : manifest.tables) {
    tables_[salvage::table_path(folder_, number)] = table.bytes;
  }
  return {};
}

Result<void> CheckedManifest::check_table(const std::string& path,
                                          std::optional<std::uint64_t> bytes) const {
  if (!bytes) return make_error(ErrorCode::damaged, "{} is missing", path);
  if (bytes == tables_.at(path)) return {};
  return make_error(ErrorCode::damaged, "{} has {} bytes, and was written with {}", path, *bytes,
                    tables_.at(path));
}

std::unique_ptr<rocksdb::FSSequentialFile> CheckedManifest::contents(
    const std::string& path) const {
  if (path == path_) return std::make_unique<FileInMemory>(bytes_);
  if (path == path_in(folder_, current_name)) return std::make_unique<FileInMemory>(current_);
  return nullptr;
}

Result<void> check_table_contents(const std::map<std::string, std::uint64_t>& tables) {
  for (const auto& [path, bytes] : tables) {
    if (auto sound = backup::check_table_file(path); !sound) return located(path, sound.error());
  }
  return {};
}

}  // namespace stela
