#include "store/backup/shelf.hpp"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <set>
#include <sys/file.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "store/files/folder.hpp"
#include "store/format/checksum.hpp"

namespace stela::backup {
namespace {

/// It also marks the folder as one of backups.
constexpr std::string_view lock_name = "stela-backups.lock";
constexpr std::string_view files_name = "files";
constexpr std::string_view workplace_name = "incoming";
constexpr std::string_view catalog_suffix = ".backup";

std::optional<std::uint64_t> catalog_number(std::string_view name) {
  if (!name.ends_with(catalog_suffix)) return std::nullopt;
  return parse_number<std::uint64_t>(name.substr(0, name.size() - catalog_suffix.size()));
}

Result<void> claim(const std::string& folder) {
  std::error_code ignored;
  if (size_of(folder) && !std::filesystem::is_directory(folder, ignored)) {
    return make_error(ErrorCode::bad_input, "{} is a file, and backups go into a folder", folder);
  }
  STELA_TRY(make_folder(folder, private_folder));
  const std::vector<std::string> names = STELA_TRY(names_in(folder));
  const auto is_ours = [](const std::string& name) { return name == lock_name; };
  const auto is_harmless = [](const std::string& name) {
    return name.starts_with('.') || name == "lost+found";
  };
  if (std::ranges::any_of(names, is_ours)) return {};
  if (!std::ranges::all_of(names, is_harmless)) {
    return make_error(ErrorCode::bad_input,
                      "{} holds no backups and is not empty; choose a new or empty folder", folder);
  }
  STELA_TRY(write_file(path_in(folder, lock_name), {}, private_file));
  return sync_folder(folder);
}

}  // namespace

Result<Shelf> Shelf::open(const std::string& folder, Use use) {
  Shelf shelf;
  shelf.folder_ = STELA_TRY(real_path(folder));
  if (use == Use::create) STELA_TRY(claim(shelf.folder_));
  STELA_TRY(shelf.lock(use));
  if (use == Use::create)
    STELA_TRY(make_folder(path_in(shelf.folder_, files_name), private_folder));
  STELA_TRY(shelf.read_catalogs());
  return shelf;
}

Result<void> Shelf::lock(Use use) {
  const bool is_exclusive = use >= Use::change;
  const std::string path = path_in(folder_, lock_name);
  lock_ = FileDescriptor(::open(path.c_str(), (is_exclusive ? O_RDWR : O_RDONLY) | O_CLOEXEC));
  if (!lock_ && (errno == ENOENT || errno == ENOTDIR)) {
    return make_error(ErrorCode::not_found, "there are no backups at {}: it has no {}", folder_,
                      lock_name);
  }
  if (!lock_) return errno_error("cannot open " + path);
  if (use == Use::list || ::flock(lock_.get(), (is_exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0) {
    return {};
  }
  if (errno != EWOULDBLOCK) return errno_error("cannot lock " + path);
  return make_error(ErrorCode::in_use, "another backup, check or restore is using {}", folder_);
}

Result<void> Shelf::read_catalogs() {
  for (const std::string& name : STELA_TRY(names_in(folder_))) {
    const auto number = catalog_number(name);
    if (!number) continue;
    const std::string path = path_in(folder_, name);
    const Result<std::string> bytes = read_file(path);
    std::error_code error;
    if (!bytes && !std::filesystem::exists(path, error) && !error) continue;  // pruned meanwhile
    Result<Catalog> catalog = bytes ? Catalog::decode(*bytes, path) : bytes.error();
    if (!catalog && catalog.error().code != ErrorCode::damaged) return std::move(catalog).error();
    Catalog& added = catalogs_.emplace_back(catalog ? *catalog : Catalog());
    added.info.number = *number;
    if (!catalog) added.info.damage = catalog.error().message;
  }
  std::ranges::sort(catalogs_, {}, [](const Catalog& catalog) { return catalog.info.number; });
  return {};
}

std::vector<BackupInfo> Shelf::list() const {
  std::vector<BackupInfo> backups;
  backups.reserve(catalogs_.size());
  for (const Catalog& catalog : catalogs_) backups.push_back(catalog.info);
  return backups;
}

std::string Shelf::path_of(const StoredFile& file) const {
  return path_in(path_in(folder_, files_name), file.stored_name());
}

std::string Shelf::catalog_path(std::uint64_t number) const {
  return path_in(folder_, fmt::format("{:06}{}", number, catalog_suffix));
}

Result<std::string> Shelf::make_workplace() const {
  std::string path = path_in(folder_, workplace_name);
  STELA_TRY(make_folder(path, private_folder));
  return path;
}

Result<void> Shelf::check(const StoredFile& file, Meter& meter) const {
  return check_digest(file, STELA_TRY(digest_file(path_of(file), meter)));
}

Result<void> Shelf::check_digest(const StoredFile& file, Digest found) const {
  if (found == file.digest) return {};
  if (found.bytes == file.digest.bytes) {
    return make_error(ErrorCode::damaged, "{} fails its checksum", path_of(file));
  }
  return make_error(ErrorCode::damaged, "{} has {} bytes, and was stored with {}", path_of(file),
                    found.bytes, file.digest.bytes);
}

Result<std::string> Shelf::read(const StoredFile& file) const {
  std::string bytes = STELA_TRY(read_file(path_of(file)));
  STELA_TRY(check_digest(file, {bytes.size(), checksum(bytes)}));
  return bytes;
}

Result<BackupInfo> Shelf::add(Catalog catalog) {
  catalog.info.number = catalogs_.empty() ? 1 : catalogs_.back().info.number + 1;
  for (const StoredFile& file : catalog.files()) catalog.info.bytes += file.digest.bytes;
  const std::string draft = path_in(STELA_TRY(make_workplace()), "catalog");
  STELA_TRY(sync_folder(path_in(folder_, files_name)));
  STELA_TRY(write_file(draft, catalog.encode(), private_file));
  STELA_TRY(rename_file(draft, catalog_path(catalog.info.number)));
  catalogs_.push_back(std::move(catalog));
  STELA_TRY(sync_folder(folder_));
  return catalogs_.back().info;
}

Result<void> Shelf::drop_oldest() {
  const std::string path = catalog_path(catalogs_.front().info.number);
  if (::unlink(path.c_str()) != 0) return errno_error("cannot delete " + path);
  catalogs_.erase(catalogs_.begin());
  return sync_folder(folder_);
}

Result<std::uint64_t> Shelf::sweep() const {
  remove_tree(path_in(folder_, workplace_name));
  std::set<std::string> needed;
  for (const Catalog& catalog : catalogs_) {
    if (!catalog.info.damage.empty()) return std::uint64_t{0};  // it may have any of them
    for (const StoredFile& file : catalog.files()) needed.insert(file.stored_name());
  }
  std::uint64_t freed = 0;
  const std::string files = path_in(folder_, files_name);
  for (const std::string& name : STELA_TRY(names_in(files))) {
    if (needed.contains(name)) continue;
    const std::string path = path_in(files, name);
    freed += size_of(path).value_or(0);
    if (::unlink(path.c_str()) != 0) return errno_error("cannot delete " + path);
  }
  return freed;
}

}  // namespace stela::backup
