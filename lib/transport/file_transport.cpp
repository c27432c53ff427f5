#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <mutex>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

#include <absl/cleanup/cleanup.h>

#include <stela/transport/transport.hpp>

#include "base/errors.hpp"
#include "base/file_descriptor.hpp"
#include "base/log.hpp"
#include "base/write_all.hpp"
#include "transport/json_lines.hpp"

namespace stela {
namespace {

namespace fs = std::filesystem;

/// How `write_cloudevent` begins every line.
constexpr std::string_view line_start = R"({"specversion":"1.0","id":)";
/// Escaping makes at most six bytes of one in a payload; the rest is for the attributes.
constexpr off_t longest_line = 8 * limits::payload_bytes;

/// Whether `tail`, which follows a file's last newline, is a line of ours that was cut short.
bool is_torn_line(std::string_view tail) {
  // After power loss, what had not reached the disk may read as zeros.
  const std::string_view written = tail.substr(0, tail.find_last_not_of('\0') + 1);
  if (!written.starts_with(line_start) && !line_start.starts_with(written)) return false;
  // A whole object that merely lacks its newline may be the user's.
  int depth = 0;
  bool quoted = false;
  for (std::size_t index = 0; index < written.size(); ++index) {
    const char letter = written[index];
    if (letter == '\\') ++index;
    if (letter == '"') quoted = !quoted;
    if (!quoted && letter == '{') ++depth;
    if (!quoted && letter == '}' && --depth == 0) return false;
  }
  return true;
}

/// One name for the file, whatever the working directory and however it is spelled.
std::string resolved(const std::string& path) {
  std::error_code failure;
  const fs::path absolute = fs::absolute(path, failure);
  if (failure) return path;
  const fs::path canonical = fs::weakly_canonical(absolute, failure);
  return failure ? absolute : canonical;
}

class FileTransport final : public Transport {
 public:
  explicit FileTransport(const std::string& path) : path_(resolved(path)) {}

  Destination destination() const override { return {"file", path_}; }
  BatchLimits limits() const override { return json_lines::limits; }

  Result<void> check(std::string_view /*topic*/) const override {
    if (path_.empty()) return make_error(ErrorCode::bad_input, "the file's path is empty");
    return {};
  }

  Result<void> open(const Sender& /*sender*/) override {
    STELA_TRY(check(path_));
    const std::lock_guard lock(mutex_);
    lines_.clear();
    // This mends the end even if nothing is left to send. Any other trouble is an outage.
    Result<void> mended = append_lines();
    return mended || mended.error().code == ErrorCode::bad_input ? mended : Result<void>();
  }

  void send(std::span<Message> batch, std::stop_token /*stop*/) override {
    const std::lock_guard lock(mutex_);
    json_lines::render(batch, lines_);
    const Result<void> written = append_lines();
    json_lines::set_outcomes(
        batch, written ? Outcome::accepted() : Outcome::unavailable(written.error().message));
  }

 private:
  Error failure(std::string_view action) const {
    const int cause = errno;
    const std::string what = fmt::format("cannot {} {}", action, path_);
    errno = cause;
    return errno_error(what);
  }

  Result<void> append_lines() {
    STELA_TRY(open_current_file());
    STELA_TRY(lock_file());
    const absl::Cleanup unlock = [&] { ::flock(file_.get(), LOCK_UN); };
    const off_t end = STELA_TRY(end_with_whole_line());
    Result<void> outcome = write(lines_);
    if (outcome && ::fdatasync(file_.get()) != 0) outcome = failure("sync");
    // If this fails too, the next batch finds the torn line.
    if (!outcome && ::ftruncate(file_.get(), end) != 0) {
      log(LogLevel::warning, failure("shorten").message);
    }
    return outcome;
  }

  /// Writers take turns, so that an unfinished line is always a dead writer's.
  Result<void> lock_file() const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
    while (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) return failure("lock");
      if (std::chrono::steady_clock::now() > deadline) {
        return make_error(ErrorCode::in_use, "another writer keeps {} locked", path_);
      }
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    return {};
  }

  /// Opens the file, and again if it has been moved or deleted since.
  Result<void> open_current_file() {
    struct stat named{};
    struct stat opened{};
    const bool exists = ::stat(path_.c_str(), &named) == 0;
    if (exists && !S_ISREG(named.st_mode)) {
      return make_error(ErrorCode::bad_input, "{} is not a regular file", path_);
    }
    if (exists && file_ && ::fstat(file_.get(), &opened) == 0 && named.st_ino == opened.st_ino &&
        named.st_dev == opened.st_dev) {
      return {};
    }
    FileDescriptor file(::open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
    if (!file) return failure("open");
    // Also if it was there: its creator may have died before this step.
    const FileDescriptor folder(
        ::open(fs::path(path_).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder || ::fsync(folder.get()) != 0) return failure("sync the folder of");
    file_ = std::move(file);
    return {};
  }

  /// Returns the file's size afterwards.
  Result<off_t> end_with_whole_line() const {
    const off_t size = ::lseek(file_.get(), 0, SEEK_END);
    if (size < 0) return failure("measure");
    const std::string tail = STELA_TRY(read_tail(size));
    if (tail.empty()) return size;
    if (!is_torn_line(tail)) {
      STELA_TRY(write("\n"));
      return size + 1;
    }
    const off_t end = size - std::ssize(tail);
    if (::ftruncate(file_.get(), end) != 0) return failure("shorten");
    log(LogLevel::warning,
        fmt::format("removed an unfinished line of {} bytes from {}", tail.size(), path_));
    return end;
  }

  /// What follows the last newline; only the end of it, if it is too long to be ours.
  Result<std::string> read_tail(off_t size) const {
    std::string tail;
    for (off_t length = 1;; length *= 8) {
      length = std::min(length, size);
      tail.resize(length);
      if (::pread(file_.get(), tail.data(), length, size - length) != length) {
        return failure("read");
      }
      if (const std::size_t newline = tail.rfind('\n'); newline != std::string::npos) {
        return tail.substr(newline + 1);
      }
      if (length == size || length >= longest_line) return tail;
    }
  }

  Result<void> write(std::string_view bytes) const {
    if (write_all(file_, bytes)) return {};
    return failure("write to");
  }

  std::string path_;
  std::mutex mutex_;
  FileDescriptor file_;
  std::string lines_;
};

}  // namespace

std::shared_ptr<Transport> file_transport(const std::string& path) {
  return std::make_shared<FileTransport>(path);
}

}  // namespace stela
