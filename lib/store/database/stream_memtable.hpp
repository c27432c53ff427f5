#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include <rocksdb/memtablerep.h>

#include "store/database/stream_index.hpp"

namespace stela {

/// Tells RocksDB that a `streams` key without its version names the stream.
std::shared_ptr<const rocksdb::SliceTransform> stream_prefix_extractor();

/// Makes RocksDB's write buffers from `StreamIndex`. They suit `outbox` too, as one stream without
/// a name.
class StreamMemtables final : public rocksdb::MemTableRepFactory {
 public:
  StreamMemtables(std::shared_ptr<ChunkPool> pool, std::size_t usual_streams);

  /// Speeds up the insertion of a batch with records of these streams.
  void prefetch(std::span<const std::string_view> prefixes) const;

  const char* Name() const override { return "StelaStreamMemtable"; }
  using MemTableRepFactory::CreateMemTableRep;
  rocksdb::MemTableRep* CreateMemTableRep(const rocksdb::MemTableRep::KeyComparator& compare,
                                          rocksdb::Allocator* allocator,
                                          const rocksdb::SliceTransform* prefixes,
                                          rocksdb::Logger* logger) override;

 private:
  std::shared_ptr<ChunkPool> pool_;
  std::size_t slots_;
  mutable std::mutex mutex_;
  std::weak_ptr<const StreamIndex> newest_;
};

}  // namespace stela
