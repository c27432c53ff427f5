#pragma once

#include <cstddef>
#include <memory>

namespace rocksdb {
class MemTableRepFactory;
class SliceTransform;
}  // namespace rocksdb

namespace stela {

/// Tells RocksDB that a `streams` key without its version names the stream.
std::shared_ptr<const rocksdb::SliceTransform> stream_prefix_extractor();

/// Write buffers for `streams` that keep a list per stream. An append then costs one hash look-up
/// instead of a search through a skip list, and the streams are sorted once, for the flush.
std::shared_ptr<rocksdb::MemTableRepFactory> stream_memtable_factory(std::size_t buffer_bytes);

}  // namespace stela
