#include "support/simulated_disk.hpp"

#include <filesystem>

#include "store/engine.hpp"
#include "support/testing.hpp"

namespace stela::testing {
namespace {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;

void overwrite(std::string& content, std::uint64_t offset, std::string_view bytes) {
  if (content.size() < offset + bytes.size()) content.resize(offset + bytes.size());
  content.replace(offset, bytes.size(), bytes);
}

}  // namespace

/// Records the calls on one open file.
class SimulatedDisk::Handle {
 public:
  Handle(SimulatedDisk& disk, const std::string& path)
      : disk_(disk), file_(disk.names_.back().at(path)), is_log_(path.ends_with(".log")) {}

  void append(const Slice& bytes) {
    const std::lock_guard lock(disk_.mutex_);
    file_->appended.append(bytes.data(), bytes.size());
  }

  bool write(std::uint64_t offset, const Slice& bytes) {
    if (!allowed(Call::write)) return false;
    const std::lock_guard lock(disk_.mutex_);
    file_->overwrites.push_back({offset, bytes.ToString()});
    return true;
  }

  /// The real file is not synced: only the record counts.
  IOStatus sync() {
    if (!allowed(Call::sync)) return IOStatus::IOError("injected sync failure");
    const std::lock_guard lock(disk_.mutex_);
    file_->synced += std::exchange(file_->appended, {});
    for (const Write& write : std::exchange(file_->overwrites, {})) {
      overwrite(file_->synced, write.offset, write.bytes);
    }
    return IOStatus::OK();
  }

 private:
  bool allowed(Call call) {
    std::unique_lock lock(disk_.mutex_);
    const Hook hook = is_log_ ? disk_.log_hook_ : nullptr;
    lock.unlock();
    return !hook || hook(call);
  }

  SimulatedDisk& disk_;
  std::shared_ptr<File> file_;
  bool is_log_;
};

class SimulatedDisk::Writable final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  Writable(std::unique_ptr<FSWritableFile> real, Handle handle)
      : FSWritableFileOwnerWrapper(std::move(real)), handle_(std::move(handle)) {}

  using FSWritableFileOwnerWrapper::Append;
  IOStatus Append(const Slice& bytes, const IOOptions& options, IODebugContext* debug) override {
    handle_.append(bytes);
    return target()->Append(bytes, options, debug);
  }
  using FSWritableFileOwnerWrapper::PositionedAppend;
  IOStatus PositionedAppend(const Slice& bytes, std::uint64_t offset, const IOOptions& options,
                            IODebugContext* debug) override {
    if (!handle_.write(offset, bytes)) return IOStatus::IOError("injected write failure");
    return target()->PositionedAppend(bytes, offset, options, debug);
  }
  IOStatus Sync(const IOOptions&, IODebugContext*) override { return handle_.sync(); }
  IOStatus Fsync(const IOOptions&, IODebugContext*) override { return handle_.sync(); }

 private:
  Handle handle_;
};

class SimulatedDisk::RandomAccess final : public rocksdb::FSRandomRWFileOwnerWrapper {
 public:
  RandomAccess(std::unique_ptr<FSRandomRWFile> real, Handle handle)
      : FSRandomRWFileOwnerWrapper(std::move(real)), handle_(std::move(handle)) {}

  IOStatus Write(std::uint64_t offset, const Slice& bytes, const IOOptions& options,
                 IODebugContext* debug) override {
    if (!handle_.write(offset, bytes)) return IOStatus::IOError("injected write failure");
    return FSRandomRWFileOwnerWrapper::Write(offset, bytes, options, debug);
  }
  IOStatus Sync(const IOOptions&, IODebugContext*) override { return handle_.sync(); }

 private:
  Handle handle_;
};

class SimulatedDisk::Directory final : public rocksdb::FSDirectory {
 public:
  explicit Directory(SimulatedDisk& disk) : disk_(disk) {}

  IOStatus Fsync(const IOOptions&, IODebugContext*) override {
    const std::lock_guard lock(disk_.mutex_);
    disk_.names_.erase(disk_.names_.begin(), disk_.names_.end() - 1);
    return IOStatus::OK();
  }
  IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }

 private:
  SimulatedDisk& disk_;
};

Result<Store> SimulatedDisk::open_store(StoreOptions options) {
  return Engine::open(folder_, std::move(options), shared_from_this());
}

void SimulatedDisk::copy_after_power_loss(const std::string& target,
                                          std::mt19937_64* random) const {
  const auto below = [&](std::size_t limit) { return random != nullptr ? (*random)() % limit : 0; };
  constexpr std::size_t sector = 512;
  const std::lock_guard lock(mutex_);
  for (const auto& [path, file] : names_[below(names_.size())]) {
    std::string content = file->synced + file->appended.substr(0, below(file->appended.size() + 1));
    // Files fare differently: none of their sectors arrive, half, nearly all, or all.
    const std::size_t lost_per_1000 = std::array{1000, 500, 2, 0}[below(4)];
    for (const Write& write : file->overwrites) {
      for (std::size_t start = 0; start < write.bytes.size(); start += sector) {
        if (below(1000) < lost_per_1000) continue;
        overwrite(content, write.offset + start,
                  std::string_view(write.bytes).substr(start, sector));
      }
    }
    write_file(target / std::filesystem::path(path).filename(), content);
  }
  write_file(target + "/stela.lock", "");
}

void SimulatedDisk::set_log_hook(Hook hook) {
  const std::lock_guard lock(mutex_);
  log_hook_ = std::move(hook);
}

int SimulatedDisk::reused_logs() const {
  const std::lock_guard lock(mutex_);
  return reused_logs_;
}

IOStatus SimulatedDisk::NewWritableFile(const std::string& path, const FileOptions& options,
                                        std::unique_ptr<rocksdb::FSWritableFile>* result,
                                        IODebugContext* debug) {
  const std::lock_guard lock(mutex_);
  IOStatus status = target()->NewWritableFile(path, options, result, debug);
  if (!status.ok()) return status;
  names_.emplace_back(Names(names_.back()))[path] = std::make_shared<File>();
  *result = std::make_unique<Writable>(std::move(*result), Handle(*this, path));
  return status;
}

IOStatus SimulatedDisk::ReuseWritableFile(const std::string& path, const std::string& old_path,
                                          const FileOptions& options,
                                          std::unique_ptr<rocksdb::FSWritableFile>* result,
                                          IODebugContext* debug) {
  if (path != old_path) return IOStatus::NotSupported("reuse under another name");
  const std::lock_guard lock(mutex_);
  IOStatus status = target()->ReuseWritableFile(path, path, options, result, debug);
  if (status.ok()) *result = std::make_unique<Writable>(std::move(*result), Handle(*this, path));
  return status;
}

IOStatus SimulatedDisk::NewRandomRWFile(const std::string& path, const FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomRWFile>* result,
                                        IODebugContext* debug) {
  const std::lock_guard lock(mutex_);
  IOStatus status = target()->NewRandomRWFile(path, options, result, debug);
  if (status.ok())
    *result = std::make_unique<RandomAccess>(std::move(*result), Handle(*this, path));
  return status;
}

IOStatus SimulatedDisk::NewDirectory(const std::string&, const IOOptions&,
                                     std::unique_ptr<rocksdb::FSDirectory>* result,
                                     IODebugContext*) {
  *result = std::make_unique<Directory>(*this);
  return IOStatus::OK();
}

IOStatus SimulatedDisk::RenameFile(const std::string& from, const std::string& to,
                                   const IOOptions& options, IODebugContext* debug) {
  const std::lock_guard lock(mutex_);
  IOStatus status = target()->RenameFile(from, to, options, debug);
  if (!status.ok()) return status;
  Names& names = names_.emplace_back(Names(names_.back()));
  names[to] = names.extract(from).mapped();
  if (to.ends_with(".log")) ++reused_logs_;
  return status;
}

IOStatus SimulatedDisk::DeleteFile(const std::string& path, const IOOptions& options,
                                   IODebugContext* debug) {
  const std::lock_guard lock(mutex_);
  IOStatus status = target()->DeleteFile(path, options, debug);
  if (status.ok()) names_.emplace_back(Names(names_.back())).erase(path);
  return status;
}

}  // namespace stela::testing
