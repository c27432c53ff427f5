#include "store/database/stream_memtable.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <tuple>
#include <vector>

#include <absl/cleanup/cleanup.h>
#include <rocksdb/slice_transform.h>

#include "base/bytes.hpp"
#include "store/database/merged_entries.hpp"
#include "store/format/keys.hpp"

namespace stela {
namespace {

using rocksdb::MemTableRep;
using rocksdb::Slice;

using Entry = StreamIndex::Entry;

/// RocksDB adds a sequence number to each key.
std::string_view user_key(const Slice& internal_key) {
  return {internal_key.data(), internal_key.size() - sizeof(std::uint64_t)};
}

/// An entry starts with the size of its key. Not every build of RocksDB exports its own decoder.
std::string_view user_key_in(Entry entry) {
  constexpr std::size_t most_size_bytes = 5;
  ByteReader in({entry, most_size_bytes});
  const std::size_t size = in.varint();
  return user_key({in.rest().data(), size});
}

/// Goes through all entries, or through those of the stream that it was last sent to.
class EntryIterator : public MemTableRep::Iterator {
 public:
  EntryIterator(const StreamIndex& table, const MemTableRep::KeyComparator& compare,
                bool all_streams)
      : table_(table), compare_(compare), all_streams_(all_streams) {
    if (all_streams) entries_ = table.all_entries(sorted_);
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
    if (!all_streams_) entries_ = table_.entries_of(key_prefix(user_key(internal_key)));
    const auto is_below = [&](Entry entry) {
      return compare_(entry, internal_key) < (inclusive ? 1 : 0);
    };
    return std::ranges::partition_point(entries_, is_below) - entries_.begin();
  }

  const StreamIndex& table_;
  const MemTableRep::KeyComparator& compare_;
  bool all_streams_;
  std::vector<Entry> sorted_;
  StreamIndex::Entries entries_;
  std::size_t index_ = SIZE_MAX;
};

/// When RocksDB passes an arena, it destroys the iterator and never frees it. The arena's header is
/// private, so this one lives on the heap, and the next one's destructor on its thread frees it.
template <class Iterator>
class InArena final : public Iterator {
 public:
  using Iterator::Iterator;

  ~InArena() override {
    // Apart from its guard, because other thread-local destructors may still read a stream.
    thread_local void* destroyed = nullptr;
    thread_local const absl::Cleanup at_thread_exit = [] {
      ::operator delete(std::exchange(destroyed, nullptr));
    };
    ::operator delete(std::exchange(destroyed, this));
  }
};

class Memtable final : public MemTableRep {
 public:
  Memtable(const KeyComparator& compare, rocksdb::Allocator* allocator,
           std::shared_ptr<StreamIndex> index)
      : MemTableRep(allocator), compare_(compare), index_(std::move(index)) {
    constructed_.store(true, std::memory_order_release);
  }

  rocksdb::KeyHandle Allocate(std::size_t bytes, char** entry) override {
    std::ignore = constructed_.load(std::memory_order_acquire);
    entry_bytes_ = bytes;
    return *entry = index_->arena().allocate(bytes);
  }

  void Insert(rocksdb::KeyHandle handle) override {
    const auto* entry = static_cast<Entry>(handle);
    const std::string_view key = user_key_in(entry);
    if (!index_->append(key_prefix(key), sortable_suffix(key), entry)) insert_late(entry);
  }

  bool Contains(const char* entry) const override {
    const std::string_view key = user_key_in(entry);
    return (has_late_ && late_->Contains(entry)) ||
           std::ranges::any_of(index_->entries_of(key_prefix(key)),
                               [&](Entry other) { return compare_(other, entry) == 0; });
  }

  std::size_t ApproximateMemoryUsage() override { return index_->arena().bytes_used(); }

  Iterator* GetIterator(rocksdb::Arena* arena) override {
    return new_iterator(arena, /*all_streams=*/true);
  }
  Iterator* GetDynamicPrefixIterator(rocksdb::Arena* arena) override {
    return new_iterator(arena, /*all_streams=*/false);
  }

 private:
  void insert_late(Entry entry) {
    if (!late_) {
      late_.reset(
          rocksdb::SkipListFactory().CreateMemTableRep(compare_, allocator_, nullptr, nullptr));
      has_late_ = true;
    }
    char* copy = nullptr;
    rocksdb::KeyHandle handle = late_->Allocate(entry_bytes_, &copy);
    std::memcpy(copy, entry, entry_bytes_);
    late_->Insert(handle);
  }

  template <class Kind, class... Args>
  static Iterator* make(rocksdb::Arena* arena, Args&&... args) {
    if (arena != nullptr) return new InArena<Kind>(std::forward<Args>(args)...);
    return new Kind(std::forward<Args>(args)...);
  }

  Iterator* new_iterator(rocksdb::Arena* arena, bool all_streams) const {
    if (!has_late_) return make<EntryIterator>(arena, *index_, compare_, all_streams);
    return make<MergedEntries>(arena, compare_,
                               std::make_unique<EntryIterator>(*index_, compare_, all_streams),
                               MergedEntries::Source(late_->GetIterator(nullptr)));
  }

  const KeyComparator& compare_;
  std::shared_ptr<StreamIndex> index_;
  std::size_t entry_bytes_ = 0;
  /// Entries out of their stream's order, which only erasure and retention write.
  std::unique_ptr<MemTableRep> late_;
  std::atomic<bool> has_late_ = false;
  /// Shows ThreadSanitizer the hand-over from a flushing thread, which it cannot see in RocksDB.
  std::atomic<bool> constructed_ = false;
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

StreamMemtables::StreamMemtables(std::shared_ptr<ChunkPool> pool, std::size_t usual_streams)
    : pool_(std::move(pool)), slots_(std::bit_floor(usual_streams)) {}

void StreamMemtables::prefetch(std::span<const std::string_view> prefixes) const {
  std::unique_lock lock(mutex_);
  const auto index = newest_.lock();
  lock.unlock();
  if (index) index->prefetch(prefixes);
}

MemTableRep* StreamMemtables::CreateMemTableRep(const MemTableRep::KeyComparator& compare,
                                                rocksdb::Allocator* allocator,
                                                const rocksdb::SliceTransform*, rocksdb::Logger*) {
  auto index = std::make_shared<StreamIndex>(pool_, slots_);
  const std::lock_guard lock(mutex_);
  newest_ = index;
  return new Memtable(compare, allocator, std::move(index));
}

}  // namespace stela
