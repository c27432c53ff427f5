#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "store/database/chunk_pool.hpp"

namespace stela {

/// The entries of one write buffer, in a list per stream. An append costs one hash look-up instead
/// of a search through a skip list, and the streams are sorted once, for the flush. One thread
/// writes, while any others read.
class StreamIndex {
 public:
  /// Points to RocksDB's encoding of a key and value.
  using Entry = const char*;
  using Entries = std::span<const Entry>;

  /// `slots` is a power of two.
  StreamIndex(std::shared_ptr<ChunkPool> pool, std::size_t slots)
      : arena_(std::move(pool)), slot_mask_(slots - 1) {}

  ChunkArena& arena() { return arena_; }

  /// Refuses, with false, if the stream has that version or a higher one already.
  bool append(std::string_view prefix, std::uint64_t version, Entry entry);

  /// Starts to load what inserting into these streams will touch, all at once.
  void prefetch(std::span<const std::string_view> prefixes) const;

  Entries entries_of(std::string_view prefix) const;

  /// Every entry in key order: in `storage`, unless there is only one stream.
  Entries all_entries(std::vector<Entry>& storage) const;

 private:
  struct List;
  struct Stream;
  using Slot = std::atomic<Stream*>;

  bool empty() const { return newest_.load(std::memory_order_acquire) == nullptr; }
  Slot& slot_of(std::string_view prefix) const;
  Stream& find_or_add(std::string_view prefix);
  List* new_list(std::size_t capacity);
  void* allocate(std::size_t bytes);

  ChunkArena arena_;
  std::span<char> room_;
  /// Made with the first stream, so that an empty buffer costs nothing.
  Slot* slots_ = nullptr;
  std::size_t slot_mask_;
  std::atomic<Stream*> newest_ = nullptr;
};

}  // namespace stela
