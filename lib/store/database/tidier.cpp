#include "store/database/tidier.hpp"

#include <chrono>

#include <rocksdb/convenience.h>
#include <rocksdb/db.h>

#include "base/thread_name.hpp"

namespace stela {
namespace {

constexpr std::chrono::seconds pause(1);

/// The newest files, down to the last one that is not several times as large as all newer ones
/// together. Sizes then grow geometrically, and so does the time between merges of a file.
std::vector<std::string> worth_merging(const std::vector<rocksdb::SstFileMetaData>& newest_first) {
  constexpr std::uint64_t growth = 3;
  std::vector<std::string> names;
  std::size_t count = 0;
  std::uint64_t newer_bytes = 0;
  for (const auto& file : newest_first) {
    if (file.being_compacted) break;
    names.push_back(file.name);
    if (file.size <= growth * newer_bytes) count = names.size();
    newer_bytes += file.size;
  }
  names.resize(count);
  return names;
}

}  // namespace

void Tidier::start(rocksdb::DB& db, rocksdb::ColumnFamilyHandle& streams) {
  db_ = &db;
  streams_ = &streams;
  thread_ = std::thread([this] { run(); });
}

void Tidier::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  rocksdb::CancelAllBackgroundWork(db_, /*wait=*/false);
  thread_.join();
}

void Tidier::note_change() {
  {
    const std::lock_guard lock(mutex_);
    changed_ = true;
  }
  wake_.notify_one();
}

void Tidier::run() {
  name_this_thread("stela-tidy");
  std::unique_lock lock(mutex_);
  const auto woken = [&] { return changed_ || stopping_; };
  while (!stopping_) {
    if (!std::exchange(changed_, false)) {
      wake_.wait(lock, woken);
    } else if (!wake_.wait_for(lock, pause, woken)) {
      lock.unlock();
      merge_newest_files();
      lock.lock();
    }
  }
}

void Tidier::merge_newest_files() {
  rocksdb::ColumnFamilyMetaData layout;
  db_->GetColumnFamilyMetaData(streams_, &layout);
  const std::vector<std::string> names = worth_merging(layout.levels.front().files);
  if (names.empty()) return;
  rocksdb::CompactionOptions options;
  options.compression = rocksdb::kLZ4Compression;
  // RocksDB logs a failure, and stops writes itself if the disk is failing.
  db_->CompactFiles(options, streams_, names, /*output_level=*/0).PermitUncheckedError();
}

}  // namespace stela
