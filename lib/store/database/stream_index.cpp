#include "store/database/stream_index.hpp"

#include <algorithm>
#include <array>

#include <absl/hash/hash.h>

namespace stela {

/// Its entries follow the struct. A published one is never moved: the whole list is replaced.
struct alignas(StreamIndex::Entry) StreamIndex::List {
  std::atomic<std::uint32_t> size;
  std::uint32_t capacity;

  Entry* data() { return reinterpret_cast<Entry*>(this + 1); }
  Entries entries() { return {data(), size.load(std::memory_order_acquire)}; }
};

/// Its key prefix follows the struct.
struct StreamIndex::Stream {
  Stream* next_in_slot;
  Stream* next_created;
  std::atomic<List*> list;
  std::uint64_t highest_version;
  std::size_t prefix_bytes;

  std::string_view prefix() const {
    return {reinterpret_cast<const char*>(this + 1), prefix_bytes};
  }
  Entries entries() const { return list.load(std::memory_order_acquire)->entries(); }

  static Stream* find(const Slot& slot, std::string_view wanted) {
    Stream* stream = slot.load(std::memory_order_acquire);
    while (stream != nullptr && stream->prefix() != wanted) stream = stream->next_in_slot;
    return stream;
  }
};

bool StreamIndex::append(std::string_view prefix, std::uint64_t version, Entry entry) {
  Stream& stream = find_or_add(prefix);
  if (version <= stream.highest_version) return false;
  stream.highest_version = version;
  List* list = stream.list.load(std::memory_order_relaxed);
  const Entries old = list->entries();
  const auto size = static_cast<std::uint32_t>(old.size());
  if (size < list->capacity) {
    list->data()[size] = entry;
    list->size.store(size + 1, std::memory_order_release);
    return true;
  }
  List* grown = new_list(2 * old.size());
  *std::copy(old.begin(), old.end(), grown->data()) = entry;
  grown->size.store(size + 1, std::memory_order_relaxed);
  stream.list.store(grown, std::memory_order_release);
  return true;
}

void StreamIndex::prefetch(std::span<const std::string_view> prefixes) const {
  if (empty()) return;
  std::array<const Slot*, 32> slots;
  for (std::size_t count = 0; !prefixes.empty(); prefixes = prefixes.subspan(count)) {
    count = std::min(slots.size(), prefixes.size());
    for (std::size_t index = 0; index < count; ++index) {
      __builtin_prefetch(slots[index] = &slot_of(prefixes[index]));
    }
    const auto for_each_stream = [&](auto visit) {
      for (const Slot* slot : std::span(slots).first(count)) {
        if (const Stream* stream = slot->load(std::memory_order_acquire)) visit(stream);
      }
    };
    for_each_stream([](const Stream* stream) {
      __builtin_prefetch(stream);
      __builtin_prefetch(stream + 1);
    });
    for_each_stream([](const Stream* stream) {
      __builtin_prefetch(stream->list.load(std::memory_order_relaxed));
      __builtin_prefetch(stream->next_in_slot);
    });
  }
}

StreamIndex::Entries StreamIndex::entries_of(std::string_view prefix) const {
  const Stream* stream = empty() ? nullptr : Stream::find(slot_of(prefix), prefix);
  return stream != nullptr ? stream->entries() : Entries();
}

StreamIndex::Entries StreamIndex::all_entries(std::vector<Entry>& storage) const {
  const Stream* newest = newest_.load(std::memory_order_acquire);
  if (newest != nullptr && newest->next_created == nullptr) return newest->entries();
  std::vector<const Stream*> streams;
  for (const Stream* stream = newest; stream != nullptr; stream = stream->next_created) {
    streams.push_back(stream);
  }
  std::ranges::sort(streams, {}, &Stream::prefix);
  for (const Stream* stream : streams) {
    const Entries entries = stream->entries();
    storage.insert(storage.end(), entries.begin(), entries.end());
  }
  return storage;
}

StreamIndex::Slot& StreamIndex::slot_of(std::string_view prefix) const {
  return slots_[absl::HashOf(prefix) & slot_mask_];
}

StreamIndex::Stream& StreamIndex::find_or_add(std::string_view prefix) {
  if (slots_ == nullptr) {
    slots_ = static_cast<Slot*>(allocate((slot_mask_ + 1) * sizeof(Slot)));
    std::uninitialized_value_construct_n(slots_, slot_mask_ + 1);
  }
  Slot& slot = slot_of(prefix);
  if (Stream* found = Stream::find(slot, prefix)) return *found;
  auto* stream = new (allocate(sizeof(Stream) + prefix.size()))
      Stream{slot.load(), newest_.load(), new_list(4), 0, prefix.size()};
  std::ranges::copy(prefix, reinterpret_cast<char*>(stream + 1));
  slot.store(stream, std::memory_order_release);
  newest_.store(stream, std::memory_order_release);
  return *stream;
}

StreamIndex::List* StreamIndex::new_list(std::size_t capacity) {
  return new (allocate(sizeof(List) + capacity * sizeof(Entry)))
      List{0, static_cast<std::uint32_t>(capacity)};
}

/// Streams and their lists are packed apart from the entries, so that more of them stay cached.
void* StreamIndex::allocate(std::size_t bytes) {
  constexpr std::size_t piece_bytes = 8 << 10;
  bytes = (bytes + alignof(Stream) - 1) & ~(alignof(Stream) - 1);
  if (bytes > piece_bytes) return arena_.allocate(bytes);
  if (bytes > room_.size()) room_ = {arena_.allocate(piece_bytes), piece_bytes};
  return std::exchange(room_, room_.subspan(bytes)).data();
}

}  // namespace stela
