#include "store/backup/files.hpp"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>

#include <xxhash.h>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "base/write_all.hpp"
#include "store/database/give_way.hpp"
#include "store/format/checksum.hpp"

namespace stela::backup {
namespace {

namespace fs = std::filesystem;

Error failure(std::string_view action, const std::string& path) {
  const bool is_full = errno == ENOSPC || errno == EDQUOT;
  Error error = errno_error(fmt::format("cannot {} {}", action, path));
  if (is_full) error.code = ErrorCode::disk_full;
  return error;
}

/// A bad sector, or a checksum or structure that the file system finds wrong, is damage.
Error read_failure(std::string_view action, const std::string& path) {
  const bool is_damage = errno == EIO || errno == EBADMSG || errno == EUCLEAN;
  Error error = failure(action, path);
  if (is_damage) error.code = ErrorCode::damaged;
  return error;
}

Result<FileDescriptor> create_file(const std::string& path, mode_t mode) {
  FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  if (!file) return failure("create", path);
  return file;
}

/// Reads a whole file, and hands each piece and its offset to `take`.
Result<Digest> digest_pieces(const FileDescriptor& file, const std::string& path, Meter& meter,
                             auto take) {
  constexpr std::size_t piece_bytes = 64 << 10;
  std::string piece(piece_bytes, '\0');
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset(&state);
  GiveWay give_way;
  for (std::uint64_t offset = 0;;) {
    const ssize_t got = ::pread(file.get(), piece.data(), piece.size(), static_cast<off_t>(offset));
    if (got < 0) return read_failure("read", path);
    if (got == 0) return Digest{offset, XXH3_64bits_digest(&state)};
    XXH3_64bits_update(&state, piece.data(), got);
    give_way.offer();
    STELA_TRY(take(std::string_view(piece.data(), got), offset));
    offset += got;
    STELA_TRY(meter.advance(got));
    give_way.offer();
  }
}

}  // namespace

Result<void> Meter::advance(std::uint64_t amount) {
  constexpr std::uint64_t most_reports = 1000;
  done_ += amount;
  if (done_ < next_report_) return {};
  next_report_ = done_ + total_ / most_reports;
  const double fraction =
      done_ >= total_ ? 1 : static_cast<double>(done_) / static_cast<double>(total_);
  if (progress_(stage_, fraction)) return {};
  return make_error(ErrorCode::cancelled, "interrupted, and nothing has changed");
}

Result<std::string> real_path(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    return make_error(ErrorCode::bad_input, "\"{}\" is not a path", path);
  }
  std::error_code error;
  std::string real = fs::absolute(path, error);
  if (!error) real = fs::weakly_canonical(real, error);
  if (error) return make_error(ErrorCode::io, "cannot reach {}: {}", path, error.message());
  while (real.size() > 1 && real.ends_with('/')) real.pop_back();
  return real;
}

bool is_within(const std::string& path, const std::string& folder) {
  return (path + '/').starts_with(folder + '/');
}

Result<std::vector<std::string>> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return make_error(ErrorCode::io, "cannot list {}: {}", folder, error.message());
  std::ranges::sort(names);
  return names;
}

std::optional<std::uint64_t> size_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return status.st_size;
}

Result<void> make_folder(const std::string& path, mode_t mode) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return {};
  const std::string parent = fs::path(path).parent_path();
  STELA_TRY(make_folder(parent, ACCESSPERMS));
  if (::mkdir(path.c_str(), mode) != 0 && errno != EEXIST) return failure("create", path);
  return sync_folder(parent);
}

Result<void> sync_folder(const std::string& path) {
  const FileDescriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || ::fsync(folder.get()) != 0) return failure("sync", path);
  return {};
}

Result<void> rename_file(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) return failure("create", to);
  return {};
}

void remove_tree(const std::string& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

Result<FileDescriptor> open_file(const std::string& path) {
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file) return file;
  if (errno == ENOENT) return make_error(ErrorCode::damaged, "{} is missing", path);
  return read_failure("open", path);
}

Result<std::string> read_at(const FileDescriptor& file, const std::string& path,
                            std::uint64_t offset, std::uint64_t size) {
  std::string bytes(size, '\0');
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t got = ::pread(file.get(), bytes.data() + filled, size - filled,
                                static_cast<off_t>(offset + filled));
    if (got < 0) return read_failure("read", path);
    if (got == 0) break;
    filled += got;
  }
  bytes.resize(filled);
  return bytes;
}

Result<std::uint64_t> size_of(const FileDescriptor& file, const std::string& path) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) return failure("measure", path);
  return static_cast<std::uint64_t>(status.st_size);
}

Result<std::string> read_whole(const FileDescriptor& file, const std::string& path) {
  return read_at(file, path, 0, STELA_TRY(size_of(file, path)));
}

Result<std::string> read_file(const std::string& path) {
  return read_whole(STELA_TRY(open_file(path)), path);
}

std::string read_or_empty(const std::string& path) {
  Result<std::string> bytes = read_file(path);
  return bytes ? *std::move(bytes) : std::string();
}

Result<void> write_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const FileDescriptor file = STELA_TRY(create_file(path, mode));
  if (!write_all(file, bytes) || ::fsync(file.get()) != 0) return failure("write", path);
  return {};
}

Result<Digest> digest_file(const std::string& path, Meter& meter) {
  const FileDescriptor file = STELA_TRY(open_file(path));
  return digest_pieces(file, path, meter,
                       [](std::string_view, std::uint64_t) { return Result<void>(); });
}

Result<Digest> copy_file(const FileDescriptor& source, const std::string& source_path,
                         const std::string& path, mode_t mode, Meter& meter) {
  // A commit's sync waits for whatever the disk was given before it, so that is kept short.
  constexpr std::uint64_t write_back_bytes = 256 << 10;
  constexpr unsigned write_and_wait = SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  const FileDescriptor copy = STELA_TRY(create_file(path, mode));
  std::uint64_t written_back = 0;
  const auto write = [&](std::string_view piece, std::uint64_t offset) -> Result<void> {
    if (!write_all(copy, piece)) return failure("write", path);
    if (offset + piece.size() < written_back + write_back_bytes) return {};
    const auto from = static_cast<off_t>(std::exchange(written_back, offset + piece.size()));
    if (::sync_file_range(copy.get(), from, 0, write_and_wait) != 0 && errno != ENOSYS) {
      return failure("write", path);
    }
    // A copy should not push the store's own files out of memory.
    ::posix_fadvise(copy.get(), 0, 0, POSIX_FADV_DONTNEED);
    return {};
  };
  const Digest digest = STELA_TRY(digest_pieces(source, source_path, meter, write));
  if (::fsync(copy.get()) != 0) return failure("write", path);
  return digest;
}

std::string sealed(std::string content) {
  put_fixed(content, checksum(content));
  return content;
}

std::optional<std::string_view> unsealed(std::string_view bytes) {
  ByteReader in(bytes);
  const std::string_view content = in.bytes(bytes.size() - sizeof(std::uint64_t));
  if (in.fixed<std::uint64_t>() != checksum(content) || in.failed()) return std::nullopt;
  return content;
}

}  // namespace stela::backup
