#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include <rocksdb/listener.h>

namespace stela {

/// Merges the files of `streams` whenever flushes pause. A stream's load costs a seek in each file,
/// so few are best; but while appends run flat out, merging would take their cores, and RocksDB's
/// own, lazier compaction is enough.
class Tidier final : public rocksdb::EventListener {
 public:
  void start(rocksdb::DB& db, rocksdb::ColumnFamilyHandle& streams);
  /// Abandons a merge in progress. The database does no background work after this.
  void stop();

  void OnFlushCompleted(rocksdb::DB*, const rocksdb::FlushJobInfo&) override { note_change(); }
  void OnCompactionCompleted(rocksdb::DB*, const rocksdb::CompactionJobInfo&) override {
    note_change();
  }

 private:
  void note_change();
  void run();
  void merge_newest_files();

  rocksdb::DB* db_ = nullptr;
  rocksdb::ColumnFamilyHandle* streams_ = nullptr;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool changed_ = true;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace stela
