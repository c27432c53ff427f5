#include "store/files/mark.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <fcntl.h>

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "base/file_descriptor.hpp"
#include "base/log.hpp"
#include "store/database/status.hpp"
#include "store/files/folder.hpp"
#include "store/format/checksum.hpp"

namespace stela {
namespace {

constexpr std::string_view magic = "STELA\r\n\x1a";
constexpr std::chrono::milliseconds write_delay(90);

/// Less than a sector, so that it is overwritten whole or not at all.
std::string encode(const Mark& mark) {
  std::string bytes(magic);
  put_fixed(bytes, format_version);
  put_fixed(bytes, std::uint32_t{mark.created});
  put_fixed(bytes, mark.synced);
  put_fixed(bytes, mark.oldest_wal);
  put_fixed(bytes, mark.bypass_changes);
  put_fixed(bytes, mark.manifest);
  put_fixed(bytes, checksum(bytes));
  return bytes;
}

Result<Mark> decode(std::string_view bytes, const std::string& path) {
  ByteReader whole(bytes);
  const std::string_view content = whole.bytes(bytes.size() - sizeof(std::uint64_t));
  ByteReader in(content);
  if (whole.fixed<std::uint64_t>() != checksum(content) || in.bytes(magic.size()) != magic) {
    return make_error(ErrorCode::damaged, "{} fails its checksum", path);
  }
  if (const auto format = in.fixed<std::uint32_t>(); format > format_version) {
    return make_error(ErrorCode::newer_format,
                      "{} is of format {}, and this release of Stela reads up to format {}", path,
                      format, format_version);
  }
  const Mark mark{.created = in.fixed<std::uint32_t>() != 0,
                  .synced = in.fixed<Watermark>(),
                  .oldest_wal = in.fixed<std::uint64_t>(),
                  .bypass_changes = in.fixed<std::uint64_t>(),
                  .manifest = in.fixed<WalPlace>()};
  if (in.failed()) return make_error(ErrorCode::damaged, "{} is cut short", path);
  return mark;
}

}  // namespace

Result<Mark> Mark::read(const std::string& folder) {
  const std::string path = path_in(folder, file_name);
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) {
    return make_error(ErrorCode::not_found, "there is no store at {}", folder);
  }
  if (!file) return errno_error("cannot open " + path);
  // A read that overlaps the writer's update can be torn; two equal reads are not.
  std::string previous;
  while (true) {
    std::array<char, 512> sector;
    const ssize_t size = ::pread(file.get(), sector.data(), sector.size(), 0);
    if (size < 0) return errno_error("cannot read " + path);
    const std::string_view bytes(sector.data(), size);
    if (bytes == previous) return decode(bytes, path);
    previous = bytes;
  }
}

Result<void> MarkWriter::create(rocksdb::FileSystem& files, const std::string& folder) {
  const std::string path = path_in(folder, Mark::file_name);
  const std::string draft = path + ".new";
  STELA_TRY(checked(rocksdb::WriteStringToFile(&files, encode({}), draft, /*should_sync=*/true)));
  STELA_TRY(checked(files.RenameFile(draft, path, {}, nullptr)));
  return sync_folder(files, folder);
}

Result<std::unique_ptr<MarkWriter>> MarkWriter::open(rocksdb::FileSystem& files,
                                                     const std::string& folder, const Mark& mark) {
  std::unique_ptr<rocksdb::FSRandomRWFile> file;
  STELA_TRY(checked(files.NewRandomRWFile(path_in(folder, Mark::file_name), {}, &file, nullptr)));
  return std::make_unique<MarkWriter>(std::move(file), mark);
}

MarkWriter::MarkWriter(std::unique_ptr<rocksdb::FSRandomRWFile> file, const Mark& mark)
    : file_(std::move(file)), written_(mark), wanted_(mark), thread_([this] { run(); }) {}

MarkWriter::~MarkWriter() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void MarkWriter::change_soon(const auto& edit) {
  std::unique_lock lock(mutex_);
  edit(wanted_);
  if (std::exchange(due_, true)) return;
  lock.unlock();
  wake_.notify_one();
}

void MarkWriter::note_synced(const Watermark& synced) {
  change_soon([&](Mark& mark) {
    mark.synced = {synced.position, synced.sequence, std::max(mark.synced.log, synced.log)};
  });
}

void MarkWriter::note_manifest_synced(WalPlace end) {
  change_soon([&](Mark& mark) { mark.manifest = end; });
}

Result<void> MarkWriter::begin_manifest(std::uint64_t number) {
  return change([&](Mark& mark) {
    if (mark.manifest.file >= number) mark.manifest = {};
  });
}

Result<void> MarkWriter::finish_creation() {
  return change([](Mark& mark) { mark.created = true; });
}

Result<void> MarkWriter::retire_wal(std::uint64_t file) {
  return change([&](Mark& mark) { mark.oldest_wal = std::max(mark.oldest_wal, file + 1); });
}

Result<void> MarkWriter::set_bypassing(bool bypassing) {
  return change(
      [&](Mark& mark) { mark.bypass_changes += mark.bypasses_log() == bypassing ? 0 : 1; });
}

Result<void> MarkWriter::change(Visitor<Mark&> edit) {
  {
    const std::lock_guard lock(mutex_);
    edit(wanted_);
  }
  return flush();
}

Result<void> MarkWriter::flush() {
  const std::lock_guard file_lock(file_mutex_);
  std::unique_lock lock(mutex_);
  const Mark mark = wanted_;
  lock.unlock();
  if (mark == written_) return {};
  STELA_TRY(checked(file_->Write(0, encode(mark), {}, nullptr)));
  STELA_TRY(checked(file_->Sync({}, nullptr)));
  written_ = mark;
  return {};
}

void MarkWriter::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return due_ || stopping_; });
    if (wake_.wait_for(lock, write_delay, [&] { return stopping_; })) return;
    due_ = false;
    lock.unlock();
    if (const auto flushed = flush(); !flushed) log(LogLevel::error, flushed.error().message);
    lock.lock();
  }
}

}  // namespace stela
