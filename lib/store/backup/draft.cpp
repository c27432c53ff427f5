#include "store/backup/draft.hpp"

#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <sys/stat.h>

#include <rocksdb/file_system.h>

#include "base/errors.hpp"
#include "store/files/folder.hpp"

namespace stela::backup {
namespace {

namespace fs = std::filesystem;

std::string parent_of(const std::string& path) { return fs::path(path).parent_path(); }

bool is_mount_point(const std::string& path) {
  struct statx status{};
  return ::statx(AT_FDCWD, path.c_str(), 0, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

Result<FileDescriptor> lock_draft(const std::string& folder, const std::string& target) {
  FileDescriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!lock) return errno_error("cannot open " + folder);
  struct stat status{};
  // Without links, it was removed by the one who had it before.
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 || ::fstat(lock.get(), &status) != 0 ||
      status.st_nlink == 0) {
    return make_error(ErrorCode::in_use, "another restore or repair is writing {}", target);
  }
  if (status.st_uid != ::geteuid()) {
    return make_error(ErrorCode::in_use, "{} is in the way, and belongs to another user", folder);
  }
  return lock;
}

}  // namespace

Result<Draft> Draft::begin(const std::string& target) {
  if (is_mount_point(target)) {
    return make_error(ErrorCode::bad_input,
                      "{} is a mount point, whose place no other folder can take; have the new "
                      "store written to a folder of its own",
                      target);
  }
  const std::string name = fs::path(target).filename();
  std::string folder = path_in(parent_of(target), '.' + name + ".stela-draft");
  STELA_TRY(make_folder(folder, private_folder));
  FileDescriptor lock = STELA_TRY(lock_draft(folder, target));
  for (const std::string& left : STELA_TRY(names_in(folder))) remove_tree(path_in(folder, left));
  Draft draft(target, std::move(folder), std::move(lock));
  STELA_TRY(make_folder(draft.store(), private_folder));
  return draft;
}

Draft::~Draft() {
  if (lock_) remove_tree(folder_);
}

std::string Draft::store() const { return path_in(folder_, "store"); }

Result<std::string> Draft::scratch(std::string_view name) const {
  std::string path = path_in(folder_, name);
  STELA_TRY(make_folder(path, private_folder));
  return path;
}

/// The store gets the permissions of the folder whose place it takes, and from root its owner.
Result<void> Draft::prepare() const {
  const std::string folder = store();
  if (struct stat old{}; ::stat(target_.c_str(), &old) == 0) {
    std::vector<std::string> names = STELA_TRY(names_in(folder));
    names.emplace_back(".");
    for (const std::string& name : names) {
      const std::string path = path_in(folder, name);
      if (::geteuid() == 0 && ::lchown(path.c_str(), old.st_uid, old.st_gid) != 0) {
        return errno_error("cannot set the owner of " + path);
      }
    }
    if (::chmod(folder.c_str(), old.st_mode & ALLPERMS) != 0) {
      return errno_error("cannot set the permissions of " + folder);
    }
  }
  return sync_folder(folder);
}

Result<void> Draft::publish() const {
  STELA_TRY(check_vacant(target_));
  STELA_TRY(prepare());
  STELA_TRY(rename_file(store(), target_));  // which never replaces a folder that holds anything
  return sync_folder(parent_of(target_));
}

Result<std::string> Draft::replace() const {
  STELA_TRY(prepare());
  std::string kept = target_ + ".damaged";
  for (int number = 2; size_of(kept); ++number)
    kept = fmt::format("{}.damaged-{}", target_, number);
  // In this order a crash leaves a store at the target, and neither one in the draft.
  STELA_TRY(rename_file(store(), kept));
  if (::renameat2(AT_FDCWD, kept.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) != 0) {
    Error error = errno_error("cannot put the new store in the place of " + target_);
    remove_tree(kept);
    return error;
  }
  STELA_TRY(sync_folder(parent_of(target_)));
  return kept;
}

Result<void> check_vacant(const std::string& path) {
  std::error_code ignored;
  if (!size_of(path)) return {};
  if (fs::is_directory(path, ignored) && STELA_TRY(names_in(path)).empty()) return {};
  const bool is_store = size_of(path_in(path, Mark::file_name)).has_value();
  return make_error(ErrorCode::bad_input,
                    "{} {}, and is never overwritten; move it away, or choose a new folder", path,
                    is_store ? "holds a store" : "is not an empty folder");
}

Result<void> write_mark(const std::string& folder, Position position) {
  rocksdb::FileSystem& files = *rocksdb::FileSystem::Default();
  STELA_TRY(MarkWriter::create(files, folder));
  const auto mark = STELA_TRY(MarkWriter::open(files, folder, {}));
  mark->note_synced({.position = position});
  return mark->finish_creation();
}

}  // namespace stela::backup
