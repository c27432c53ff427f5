#include "store/files/writer_files.hpp"

#include <rocksdb/env.h>

#include "base/errors.hpp"
#include "base/uuid.hpp"
#include "store/database/status.hpp"
#include "store/database/tuning.hpp"

namespace stela {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

constexpr std::string_view spare_suffix = ".spare";
constexpr std::size_t max_spares = 2;
constexpr std::uint64_t max_unwritten_bytes = 3 << 20;

class UnusableFile final : public rocksdb::FSWritableFile {
 public:
  explicit UnusableFile(IOStatus cause) : cause_(std::move(cause)) {}

  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice&, const IOOptions&, IODebugContext*) override {
    return cause_;
  }
  IOStatus Flush(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  IOStatus Sync(const IOOptions&, IODebugContext*) override { return cause_; }
  IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
  bool IsSyncThreadSafe() const override { return true; }
  std::uint64_t GetFileSize(const IOOptions&, IODebugContext*) override { return 0; }

 private:
  IOStatus cause_;
};

/// Tells the mark how much of a manifest is synced.
class ManifestFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  ManifestFile(std::unique_ptr<FSWritableFile> file, std::uint64_t number, MarkWriter& mark)
      : FSWritableFileOwnerWrapper(std::move(file)), number_(number), mark_(mark) {}

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    IOStatus status = target()->Sync(options, debug);
    if (status.ok()) mark_.note_manifest_synced({number_, target()->GetFileSize(options, debug)});
    return status;
  }

 private:
  std::uint64_t number_;
  MarkWriter& mark_;
};

}  // namespace

class WriterFiles::LogFile final : public rocksdb::FSWritableFile {
 public:
  LogFile(std::shared_ptr<WalWriter> writer, const std::atomic<bool>& sync_follows)
      : writer_(std::move(writer)), sync_follows_(sync_follows) {}

  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions&, IODebugContext*) override {
    writer_->append(data.ToStringView());
    appended_bytes_ += data.size();
    return IOStatus::OK();
  }

  IOStatus Flush(const IOOptions&, IODebugContext*) override {
    const bool can_wait = sync_follows_.load(std::memory_order_relaxed) &&
                          writer_->unwritten_bytes() < max_unwritten_bytes;
    return can_wait ? IOStatus::OK() : writer_->write_out();
  }

  IOStatus Sync(const IOOptions&, IODebugContext*) override { return writer_->sync(); }
  IOStatus Close(const IOOptions&, IODebugContext*) override { return writer_->write_out(); }
  bool IsSyncThreadSafe() const override { return true; }
  std::uint64_t GetFileSize(const IOOptions&, IODebugContext*) override { return appended_bytes_; }

 private:
  std::shared_ptr<WalWriter> writer_;
  const std::atomic<bool>& sync_follows_;
  std::uint64_t appended_bytes_ = 0;
};

Result<std::shared_ptr<WriterFiles>> WriterFiles::open(
    const std::shared_ptr<rocksdb::FileSystem>& base, const std::string& folder,
    ClaimedFolder claim) {
  auto mark = STELA_TRY(MarkWriter::open(*base, folder, claim.mark));
  auto files = std::make_shared<WriterFiles>(base, folder, std::move(claim.lock), std::move(mark));
  STELA_TRY(files->recovered_->pin_files());
  STELA_TRY(files->recovered_->advance(claim.mark));
  STELA_TRY(files->check_manifest(claim.mark));
  // After a power loss a spare can hold a log whose new name was lost, and whose number comes
  // again.
  STELA_TRY(files->drop_spares());
  return files;
}

Result<void> WriterFiles::check_manifest(const Mark& mark) {
  if (!mark.created) {
    const IOStatus begun = target()->FileExists(path_in(folder_, current_name), {}, nullptr);
    if (begun.IsNotFound()) return {};
    STELA_TRY(checked(begun));
  }
  CheckedManifest manifest = STELA_TRY(CheckedManifest::read(folder_));
  STELA_TRY(manifest.check(mark));
  for (const auto& [path, listed_bytes] : manifest.tables()) {
    std::uint64_t bytes = 0;
    const IOStatus found = target()->GetFileSize(path, {}, &bytes, nullptr);
    if (!found.IsPathNotFound()) STELA_TRY(checked(found));
    STELA_TRY(manifest.check_table(path, found.ok() ? std::optional(bytes) : std::nullopt));
  }
  recovered_manifest_ = std::move(manifest);
  return {};
}

WriterFiles::WriterFiles(const std::shared_ptr<rocksdb::FileSystem>& base, std::string folder,
                         FileDescriptor lock, std::unique_ptr<MarkWriter> mark)
    : FileSystemWrapper(base),
      folder_(std::move(folder)),
      lock_(std::move(lock)),
      mark_(std::move(mark)),
      recovered_(folder_) {}

void WriterFiles::finish_recovery() {
  recovered_.reset();
  recovered_manifest_.reset();
  std::unique_lock lock(mutex_);
  const std::vector<std::string> paths = *std::exchange(postponed_deletions_, std::nullopt);
  lock.unlock();
  // RocksDB tries again at the next opening, if one fails.
  for (const std::string& path : paths) DeleteFile(path, {}, nullptr).PermitUncheckedError();
  keep_spares();
}

void WriterFiles::keep_spares() {
  const std::lock_guard lock(mutex_);
  room_for_spares_ = max_spares - spares_.size();
}

WalPlace WriterFiles::log_end() const {
  const std::lock_guard lock(mutex_);
  return current_ ? current_->last_frame_end() : WalPlace{};
}

std::uint64_t WriterFiles::log_number() const {
  const std::lock_guard lock(mutex_);
  return current_->end().file;
}

Result<void> WriterFiles::drop_spares() {
  std::unique_lock lock(mutex_);
  room_for_spares_ = 0;
  spares_.clear();
  lock.unlock();
  std::vector<std::string> names;
  STELA_TRY(checked(target()->GetChildren(folder_, {}, &names, nullptr)));
  for (const std::string& name : names) {
    if (!name.ends_with(spare_suffix)) continue;
    const IOStatus deleted = target()->DeleteFile(path_in(folder_, name), {}, nullptr);
    if (!deleted.IsPathNotFound()) STELA_TRY(checked(deleted));
  }
  return {};
}

Result<void> WriterFiles::take_deletion_failure() {
  const std::lock_guard lock(mutex_);
  return std::exchange(deletion_failure_, {});
}

IOStatus WriterFiles::NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSWritableFile>* result,
                                      IODebugContext* debug) {
  if (const auto number = wal_number(path)) return begin_log(path, *number, result);
  if (is_needless_options_file(path)) return IOStatus::NotSupported(std::string(no_options_file));
  const auto manifest = manifest_number(path);
  if (const auto begun = manifest ? mark_->begin_manifest(*manifest) : Result<void>(); !begun) {
    return IOStatus::IOError(begun.error().message);
  }
  IOStatus status = target()->NewWritableFile(path, options, result, debug);
  if (status.ok() && manifest) {
    *result = std::make_unique<ManifestFile>(std::move(*result), *manifest, *mark_);
  }
  return status;
}

IOStatus WriterFiles::begin_log(const std::string& path, std::uint64_t number,
                                std::unique_ptr<rocksdb::FSWritableFile>* result) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<WalWriter> previous = current_;
  lock.unlock();
  // Whoever finds the new file must find the previous one complete.
  IOStatus status = previous ? previous->write_out() : IOStatus::OK();
  if (status.ok()) status = provide_file(path);
  const WalHeader header{.file = number,
                         .salt = Uuid::random().low,
                         .previous = previous ? previous->end() : WalPlace{},
                         .position_before = position_before_.load()};
  std::shared_ptr<WalWriter> writer;
  if (status.ok()) status = WalWriter::open(*target(), path, header, writer);
  if (!status.ok()) {
    // The first write reports it. RocksDB 7.8 mishandles a failure here, and aborts when it closes.
    *result = std::make_unique<UnusableFile>(status);
    return IOStatus::OK();
  }

  *result = std::make_unique<LogFile>(writer, sync_follows_);
  lock.lock();
  current_ = std::move(writer);
  return status;
}

IOStatus WriterFiles::provide_file(const std::string& path) {
  std::unique_lock lock(mutex_);
  if (spares_.empty()) {
    lock.unlock();
    return rocksdb::WriteStringToFile(target(), "", path);
  }
  const std::string spare = std::move(spares_.back());
  spares_.pop_back();
  ++room_for_spares_;
  lock.unlock();
  return target()->RenameFile(spare, path, {}, nullptr);
}

IOStatus WriterFiles::NewSequentialFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSSequentialFile>* result,
                                        IODebugContext* debug) {
  const auto number = wal_number(path);
  if (number && recovered_) {
    *result = recovered_->contents(*number);
  } else if (recovered_manifest_ && path == recovered_manifest_->path()) {
    *result = recovered_manifest_->contents(path);
  } else {
    return target()->NewSequentialFile(path, options, result, debug);
  }
  return IOStatus::OK();
}

IOStatus WriterFiles::DeleteFile(const std::string& path, const IOOptions&, IODebugContext*) {
  if (const std::lock_guard lock(mutex_); postponed_deletions_) {
    postponed_deletions_->push_back(path);
    return IOStatus::OK();
  }
  IOStatus status = delete_or_keep(path);
  const std::lock_guard lock(mutex_);
  if (!status.ok() && !status.IsPathNotFound()) deletion_failure_ = checked(status);
  return status;
}

IOStatus WriterFiles::delete_or_keep(const std::string& path) {
  if (const auto number = wal_number(path)) {
    if (const auto retired = mark_->retire_wal(*number); !retired) {
      return IOStatus::IOError(retired.error().message);
    }
    if (keep_as_spare(path, *number)) return IOStatus::OK();
  }
  return target()->DeleteFile(path, {}, nullptr);
}

bool WriterFiles::keep_as_spare(const std::string& path, std::uint64_t number) {
  std::unique_lock lock(mutex_);
  if (room_for_spares_ == 0) return false;
  lock.unlock();
  const FileDescriptor exclusive = exclude_wal_readers(path);
  std::string spare = path_in(folder_, fmt::format("{:06}{}", number, spare_suffix));
  if (!exclusive || !target()->RenameFile(path, spare, {}, nullptr).ok()) return false;
  lock.lock();
  if (room_for_spares_ == 0) {
    lock.unlock();
    return target()->DeleteFile(spare, {}, nullptr).ok();
  }
  --room_for_spares_;
  spares_.push_back(std::move(spare));
  return true;
}

}  // namespace stela
