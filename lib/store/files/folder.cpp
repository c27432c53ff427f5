#include "store/files/folder.hpp"

#include <array>
#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <thread>

#include <rocksdb/file_system.h>

#include "base/errors.hpp"
#include "store/database/status.hpp"
#include "store/files/lock_holder.hpp"

namespace stela {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds lock_retry(5);

bool holds(const std::string& folder, std::string_view name) {
  return ::access(path_in(folder, name).c_str(), F_OK) == 0;
}

/// Like `Mark::read`, but tells a lost mark from a folder that never had one.
Result<Mark> read_mark(const std::string& folder) {
  // Looked at first, because a store that is being created gets its mark before these.
  const bool has_database = holds(folder, lock_name) && holds(folder, "CURRENT");
  auto mark = Mark::read(folder);
  if (!mark && mark.error().code == ErrorCode::not_found && has_database) {
    return make_error(ErrorCode::damaged, "{} is missing", path_in(folder, Mark::file_name));
  }
  return mark;
}

Result<void> make_folders(rocksdb::FileSystem& files, const fs::path& folder) {
  std::error_code ignored;
  if (fs::is_directory(folder, ignored)) return {};
  STELA_TRY(make_folders(files, folder.parent_path()));
  STELA_TRY(checked(files.CreateDirIfMissing(folder, {}, nullptr)));
  return sync_folder(files, folder.parent_path());
}

/// RocksDB deletes files that it takes for its own, so a store shares its folder with nothing.
Result<void> check_unused(const std::string& folder) {
  std::error_code ignored;
  if (fs::exists(folder, ignored) && !fs::is_directory(folder, ignored)) {
    return make_error(ErrorCode::bad_input, "{} is a file, and a store is a folder", folder);
  }
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || name == "lost+found") continue;
    if (holds(folder, lock_name)) break;  // another process is creating the store, or began to
    return make_error(ErrorCode::bad_input,
                      "{} holds no store and is not empty; choose a new or empty folder", folder);
  }
  return {};
}

std::string read_holder(const FileDescriptor& lock) {
  std::array<char, 512> text;
  const ssize_t size = ::pread(lock.get(), text.data(), text.size(), 0);
  return size > 0 ? std::string(text.data(), size) : "another process";
}

void write_holder(const FileDescriptor& lock) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  const std::string holder =
      fmt::format("{} (process {} on {})", program_invocation_short_name, ::getpid(), host.data());
  // The name is a courtesy: a full disk must not keep the store from opening.
  if (::pwrite(lock.get(), holder.data(), holder.size(), 0) < 0) return;
  std::ignore = ::ftruncate(lock.get(), std::ssize(holder));
}

/// Unlike with `flock`, others can see such a lock without getting in its way.
struct flock whole_file() {
  struct flock range{};
  range.l_type = F_WRLCK;
  return range;
}

}  // namespace

Result<FileDescriptor> lock_folder(const std::string& folder, std::chrono::milliseconds timeout) {
  const std::string path = path_in(folder, lock_name);
  FileDescriptor lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  if (!lock) return errno_error("cannot open " + path);
  const auto start = std::chrono::steady_clock::now();
  const struct flock range = whole_file();
  while (::fcntl(lock.get(), F_OFD_SETLK, &range) != 0) {
    if (errno != EWOULDBLOCK) return errno_error("cannot lock " + path);
    const auto waited = std::chrono::steady_clock::now() - start;
    if (std::chrono::duration_cast<std::chrono::milliseconds>(waited) >= timeout) {
      return make_error(ErrorCode::in_use, "the store at {} is open for writing in {}", folder,
                        read_holder(lock));
    }
    std::this_thread::sleep_for(lock_retry);
  }
  write_holder(lock);
  return lock;
}

std::optional<std::string> lock_holder(const std::string& folder) {
  const FileDescriptor lock(::open(path_in(folder, lock_name).c_str(), O_RDONLY | O_CLOEXEC));
  struct flock range = whole_file();
  if (!lock || ::fcntl(lock.get(), F_OFD_GETLK, &range) != 0 || range.l_type == F_UNLCK) return {};
  return read_holder(lock);
}

Result<void> sync_folder(rocksdb::FileSystem& files, const std::string& folder) {
  std::unique_ptr<rocksdb::FSDirectory> directory;
  STELA_TRY(checked(files.NewDirectory(folder, {}, &directory, nullptr)));
  STELA_TRY(checked(directory->Fsync({}, nullptr)));
  return checked(directory->Close({}, nullptr));
}

Result<void> sync_what_was_read(const FileDescriptor& file, const std::string& path) {
  // EROFS and EINVAL come from file systems that cannot have unsynced data.
  if (::fdatasync(file.get()) == 0 || errno == EROFS || errno == EINVAL) return {};
  return errno_error("cannot sync " + path);
}

Result<Mark> read_existing_mark(const std::string& folder) {
  const Mark mark = STELA_TRY(read_mark(folder));
  if (mark.created) return mark;
  return make_error(ErrorCode::not_found, "there is no store at {}: its creation has not finished",
                    folder);
}

Result<ClaimedFolder> claim_folder(rocksdb::FileSystem& files, const std::string& folder,
                                   const StoreOptions& options) {
  const auto is_absent = [](const Result<Mark>& mark) {
    return !mark && mark.error().code == ErrorCode::not_found;
  };
  if (auto found = read_existing_mark(folder); !found) {
    if (!is_absent(found) || options.mode != OpenMode::create) return std::move(found).error();
    STELA_TRY(check_unused(folder));
    STELA_TRY(make_folders(files, folder));
  }
  FileDescriptor lock = STELA_TRY(lock_folder(folder, options.lock_timeout));
  if (is_absent(read_mark(folder))) STELA_TRY(MarkWriter::create(files, folder));
  const Mark mark = STELA_TRY(read_mark(folder));
  return ClaimedFolder{std::move(lock), mark};
}

}  // namespace stela
