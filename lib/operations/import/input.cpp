#include "operations/import/input.hpp"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <absl/strings/ascii.h>

#include "base/errors.hpp"
#include "base/file_descriptor.hpp"
#include "base/text.hpp"
#include "base/write_all.hpp"
#include "operations/import/record_size.hpp"

namespace stela {
namespace {

using Chunk = std::array<char, 64 << 10>;

struct Mapping {
  std::shared_ptr<char> bytes{};
  std::size_t size = 0;
};

Result<Mapping> map(const FileDescriptor& file) {
  const off_t end = ::lseek(file.get(), 0, SEEK_END);
  if (end == 0) return Mapping{};
  const auto size = static_cast<std::size_t>(end);
  void* bytes = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (bytes == MAP_FAILED) return errno_error("cannot map the input into memory");
  return Mapping{{static_cast<char*>(bytes), [size](char* start) { ::munmap(start, size); }}, size};
}

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr ? folder : "/tmp";
}

Result<FileDescriptor> nameless_file() {
  std::string path = temporary_folder() + "/stela-XXXXXX";
  FileDescriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) return errno_error("cannot create the temporary file " + path);
  ::unlink(path.c_str());
  return file;
}

/// The copy leaves as much room as it takes, so an endless input does not fill the disk.
Result<void> keep(const FileDescriptor& copy, std::string_view bytes) {
  struct statvfs volume{};
  if (!write_all(copy, bytes) || ::fstatvfs(copy.get(), &volume) != 0) {
    return errno_error("cannot keep the input in a temporary file");
  }
  const auto kept = static_cast<std::uint64_t>(::lseek(copy.get(), 0, SEEK_CUR));
  if (kept <= volume.f_bavail * volume.f_frsize) return {};
  return make_error(ErrorCode::limit_exceeded,
                    "the input has taken half of the room in {} ({} bytes), and is checked whole "
                    "before any is stored; import it in parts, or set TMPDIR to a larger disk",
                    temporary_folder(), kept);
}

/// Each record ends with a line or a brace. A pipe that has neither is refused early.
Result<Mapping> spool(const FileDescriptor& pipe, const std::string& label) {
  const FileDescriptor copy = STELA_TRY(nameless_file());
  Chunk chunk;
  std::size_t unended_bytes = 0;
  while (const ssize_t size = ::read(pipe.get(), chunk.data(), chunk.size())) {
    if (size < 0) return errno_error("cannot read the input");
    const std::string_view bytes(chunk.data(), size);
    const auto has = [&](char end) { return bytes.find(end) != std::string_view::npos; };
    unended_bytes = has('\n') || has('\r') || has('}') ? 0 : unended_bytes + bytes.size();
    if (unended_bytes > max_record_bytes) return located(label, record_too_long());
    STELA_TRY(keep(copy, bytes));
  }
  return map(copy);
}

struct Decoded {
  /// Up to the first byte that is not in the encoding.
  Mapping utf8;
  bool whole;
};

Result<Decoded> decode(const Mapping& input, const std::string& encoding) {
  iconv_t opened = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    return make_error(ErrorCode::bad_input, "the encoding {} is unknown; `iconv -l` lists them",
                      excerpt(encoding));
  }
  const std::shared_ptr<void> converter(opened, ::iconv_close);
  const FileDescriptor copy = STELA_TRY(nameless_file());
  char* next = input.bytes.get();
  std::size_t left = input.size;
  Chunk chunk;
  for (bool more = left != 0; more;) {
    char* out = chunk.data();
    std::size_t room = chunk.size();
    more = ::iconv(opened, &next, &left, &out, &room) == SIZE_MAX && errno == E2BIG;
    if (!more) ::iconv(opened, nullptr, nullptr, &out, &room);
    STELA_TRY(keep(copy, {chunk.data(), out}));
  }
  return Decoded{STELA_TRY(map(copy)), left == 0};
}

std::string file_name_of(const std::filesystem::path& path) {
  return path.stem().string() + absl::AsciiStrToLower(path.extension().string());
}

}  // namespace

Result<Input> Input::open(const std::string& path, const std::string& encoding) {
  Input input;
  const bool standard = path == "-" || path == "/dev/stdin";
  input.label_ = standard ? "standard input" : path;
  const FileDescriptor file(standard ? ::dup(STDIN_FILENO)
                                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) {
    return Error{ErrorCode::bad_input, errno_error("cannot open " + input.label_).message};
  }
  if (S_ISDIR(status.st_mode)) {
    return make_error(ErrorCode::bad_input, "{} is a folder, not a file", input.label_);
  }
  const bool named = !standard && S_ISREG(status.st_mode);
  if (named) input.file_name_ = file_name_of(path);

  Decoded text{STELA_TRY(named ? map(file) : spool(file, input.label_)), true};
  if (!encoding.empty()) text = STELA_TRY(decode(text.utf8, encoding));
  input.mapping_ = text.utf8.bytes;
  input.mapped_bytes_ = text.utf8.size;
  input.text_ = {input.mapping_.get(), input.mapped_bytes_};
  if (input.text_.starts_with("\xEF\xBB\xBF")) input.text_.remove_prefix(3);
  if (text.whole) return input;
  return input.locate(input.text_.size(),
                      make_error(ErrorCode::bad_input, "the text is not in {}", encoding));
}

std::size_t Input::line_at(std::size_t offset) const {
  std::size_t line = 1;
  for (std::size_t at = 0; at < offset; ++at) {
    line += text_[at] == '\n' || (text_[at] == '\r' && text_.substr(at + 1, 1) != "\n");
  }
  return line;
}

Error Input::locate(std::size_t offset, Error error) const {
  return located(fmt::format("{}, line {}", label_, line_at(offset)), std::move(error));
}

void Input::release_memory() const {
  if (mapping_) ::madvise(mapping_.get(), mapped_bytes_, MADV_DONTNEED);
}

}  // namespace stela
