#include "store/stream_memtable.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <span>
#include <vector>

#include <absl/hash/hash.h>
#include <rocksdb/memtablerep.h>
#include <rocksdb/slice_transform.h>

#include "store/keys.hpp"

namespace stela {
namespace {

using rocksdb::MemTableRep;
using rocksdb::Slice;

/// RocksDB's encoding of a key and value, which starts with the key's length.
using Entry = const char*;
using Entries = std::span<const Entry>;

/// RocksDB adds a sequence number to each key.
std::string_view user_key(const Slice& internal_key) {
  return {internal_key.data(), internal_key.size() - sizeof(std::uint64_t)};
}

/// Entries in order; they follow the struct. One thread writes while others read, so a published
/// entry is never moved: the whole list is replaced instead.
struct alignas(Entry) EntryList {
  std::atomic<std::uint32_t> size;
  std::uint32_t capacity;

  Entry* data() { return reinterpret_cast<Entry*>(this + 1); }
  Entries snapshot() { return {data(), size.load(std::memory_order_acquire)}; }
};

/// Its key prefix follows the struct.
struct Stream {
  Stream* next_in_slot;
  Stream* next_created;
  std::atomic<EntryList*> list;
  std::uint64_t highest_version;
  std::size_t prefix_bytes;

  std::string_view prefix() const {
    return {reinterpret_cast<const char*>(this + 1), prefix_bytes};
  }
  Entries snapshot() const { return list.load(std::memory_order_acquire)->snapshot(); }
};

class StreamMemtable final : public MemTableRep {
 public:
  StreamMemtable(const KeyComparator& compare, rocksdb::Allocator* allocator, std::size_t slots)
      : MemTableRep(allocator), compare_(compare), slots_(slots) {}

  void Insert(rocksdb::KeyHandle handle) override {
    const auto* entry = static_cast<Entry>(handle);
    const std::string_view key = user_key(rocksdb::GetLengthPrefixedSlice(entry));
    Stream& stream = find_or_add(key_prefix(key));
    EntryList* list = stream.list.load(std::memory_order_relaxed);
    const Entries old = list->snapshot();
    const auto size = static_cast<std::uint32_t>(old.size());
    const std::uint64_t version = sortable_suffix(key);
    const bool is_last = version > stream.highest_version;
    if (is_last) stream.highest_version = version;
    if (is_last && size < list->capacity) {
      list->data()[size] = entry;
      list->size.store(size + 1, std::memory_order_release);
      return;
    }
    const auto is_before = [&](Entry other) { return compare_(other, entry) < 0; };
    const auto split = is_last ? old.end() : std::ranges::partition_point(old, is_before);
    EntryList* grown = new_list(is_last ? 2 * size : size + 1);
    Entry* place = std::copy(old.begin(), split, grown->data());
    *place = entry;
    std::copy(split, old.end(), place + 1);
    grown->size.store(size + 1, std::memory_order_relaxed);
    stream.list.store(grown, std::memory_order_release);
  }

  bool Contains(const char* entry) const override {
    return std::ranges::any_of(entries_of(rocksdb::GetLengthPrefixedSlice(entry)),
                               [&](Entry other) { return compare_(other, entry) == 0; });
  }

  /// RocksDB counts what comes from its allocator.
  std::size_t ApproximateMemoryUsage() override { return slots_.size() * sizeof slots_[0]; }

  Iterator* GetIterator(rocksdb::Arena* arena) override;
  Iterator* GetDynamicPrefixIterator(rocksdb::Arena* arena) override;

  const KeyComparator& compare() const { return compare_; }

  /// The entries of the stream that a key belongs to.
  Entries entries_of(const Slice& internal_key) const {
    const std::string_view prefix = key_prefix(user_key(internal_key));
    const Stream* stream = find(slots_[slot_of(prefix)], prefix);
    return stream != nullptr ? stream->snapshot() : Entries();
  }

  std::vector<Entry> sorted_entries() const {
    std::vector<const Stream*> streams;
    for (const Stream* stream = newest_.load(std::memory_order_acquire); stream != nullptr;
         stream = stream->next_created) {
      streams.push_back(stream);
    }
    std::ranges::sort(streams, {}, &Stream::prefix);
    std::vector<Entry> entries;
    for (const Stream* stream : streams) {
      const Entries some = stream->snapshot();
      entries.insert(entries.end(), some.begin(), some.end());
    }
    return entries;
  }

 private:
  std::size_t slot_of(std::string_view prefix) const {
    return absl::HashOf(prefix) & (slots_.size() - 1);
  }

  static Stream* find(const std::atomic<Stream*>& slot, std::string_view prefix) {
    Stream* stream = slot.load(std::memory_order_acquire);
    while (stream != nullptr && stream->prefix() != prefix) stream = stream->next_in_slot;
    return stream;
  }

  Stream& find_or_add(std::string_view prefix) {
    std::atomic<Stream*>& slot = slots_[slot_of(prefix)];
    if (Stream* found = find(slot, prefix)) return *found;
    auto* stream = new (allocate<Stream>(sizeof(Stream) + prefix.size()))
        Stream{slot.load(), newest_.load(), new_list(4), 0, prefix.size()};
    std::ranges::copy(prefix, reinterpret_cast<char*>(stream + 1));
    slot.store(stream, std::memory_order_release);
    newest_.store(stream, std::memory_order_release);
    return *stream;
  }

  EntryList* new_list(std::uint32_t capacity) {
    return new (allocate<EntryList>(sizeof(EntryList) + capacity * sizeof(Entry)))
        EntryList{0, capacity};
  }

  /// Streams and their lists are packed apart from the entries, so that more of them stay cached.
  template <class T>
  T* allocate(std::size_t bytes) {
    constexpr std::size_t chunk_bytes = 8 << 10;
    if (std::align(alignof(T), bytes, room_, room_bytes_) == nullptr) {
      char* chunk = nullptr;
      room_bytes_ = std::max(chunk_bytes, bytes + alignof(T));
      Allocate(room_bytes_, &chunk);
      room_ = chunk;
      std::align(alignof(T), bytes, room_, room_bytes_);
    }
    room_bytes_ -= bytes;
    return static_cast<T*>(std::exchange(room_, static_cast<char*>(room_) + bytes));
  }

  const KeyComparator& compare_;
  std::vector<std::atomic<Stream*>> slots_;
  std::atomic<Stream*> newest_ = nullptr;
  void* room_ = nullptr;
  std::size_t room_bytes_ = 0;
};

/// Goes through all entries, or through those of the stream that it was last sent to.
class EntryIterator : public MemTableRep::Iterator {
 public:
  EntryIterator(const StreamMemtable& table, bool all_streams)
      : table_(table), all_streams_(all_streams) {
    if (all_streams) sorted_ = table.sorted_entries();
    entries_ = sorted_;
  }

  bool Valid() const override { return index_ < entries_.size(); }
  const char* key() const override { return entries_[index_]; }
  void Prev() override { --index_; }
  void SeekToFirst() override { index_ = 0; }
  void SeekToLast() override { index_ = entries_.size() - 1; }

  void Next() override {
    // Neighbours in key order lie far apart in memory.
    constexpr std::size_t entries_ahead = 6;
    constexpr std::size_t cache_line = 64;
    if (++index_ + entries_ahead >= entries_.size()) return;
    for (std::size_t line = 0; line < 6; ++line) {
      __builtin_prefetch(entries_[index_ + entries_ahead] + line * cache_line);
    }
  }

  void Seek(const Slice& internal_key, const char*) override {
    index_ = count_below(internal_key, /*inclusive=*/false);
  }

  void SeekForPrev(const Slice& internal_key, const char*) override {
    index_ = count_below(internal_key, /*inclusive=*/true) - 1;
  }

 private:
  std::size_t count_below(const Slice& internal_key, bool inclusive) {
    if (!all_streams_) entries_ = table_.entries_of(internal_key);
    const auto is_below = [&](Entry entry) {
      return table_.compare()(entry, internal_key) < (inclusive ? 1 : 0);
    };
    return std::ranges::partition_point(entries_, is_below) - entries_.begin();
  }

  const StreamMemtable& table_;
  bool all_streams_;
  std::vector<Entry> sorted_;
  Entries entries_;
  std::size_t index_ = SIZE_MAX;
};

/// When RocksDB passes an arena, it destroys the iterator and never frees it. The arena's header is
/// private, so this one lives on the heap, and the next one's destructor on its thread frees it.
class ArenaIterator final : public EntryIterator {
 public:
  using EntryIterator::EntryIterator;

  ~ArenaIterator() override {
    struct Free {
      void operator()(void* memory) const { ::operator delete(memory); }
    };
    thread_local std::unique_ptr<void, Free> destroyed;
    destroyed.reset(this);
  }
};

MemTableRep::Iterator* new_iterator(const StreamMemtable& table, bool all_streams, bool in_arena) {
  if (in_arena) return new ArenaIterator(table, all_streams);
  return new EntryIterator(table, all_streams);
}

MemTableRep::Iterator* StreamMemtable::GetIterator(rocksdb::Arena* arena) {
  return new_iterator(*this, /*all_streams=*/true, arena != nullptr);
}

MemTableRep::Iterator* StreamMemtable::GetDynamicPrefixIterator(rocksdb::Arena* arena) {
  return new_iterator(*this, /*all_streams=*/false, arena != nullptr);
}

class Factory final : public rocksdb::MemTableRepFactory {
 public:
  explicit Factory(std::size_t slots) : slots_(slots) {}

  const char* Name() const override { return "StelaStreamMemtable"; }

  using MemTableRepFactory::CreateMemTableRep;
  MemTableRep* CreateMemTableRep(const MemTableRep::KeyComparator& compare,
                                 rocksdb::Allocator* allocator, const rocksdb::SliceTransform*,
                                 rocksdb::Logger*) override {
    return new StreamMemtable(compare, allocator, slots_);
  }

 private:
  std::size_t slots_;
};

class PrefixExtractor final : public rocksdb::SliceTransform {
 public:
  const char* Name() const override { return "StelaStreamPrefix"; }
  bool InDomain(const Slice& key) const override { return key.size() >= key_number_bytes; }
  Slice Transform(const Slice& key) const override {
    return {key.data(), key.size() - key_number_bytes};
  }
};

}  // namespace

std::shared_ptr<const rocksdb::SliceTransform> stream_prefix_extractor() {
  return std::make_shared<PrefixExtractor>();
}

std::shared_ptr<rocksdb::MemTableRepFactory> stream_memtable_factory(std::size_t buffer_bytes) {
  constexpr std::size_t buffer_bytes_per_slot = 256;
  return std::make_shared<Factory>(std::bit_floor(buffer_bytes / buffer_bytes_per_slot));
}

}  // namespace stela
