#include "store/commit/version_cache.hpp"

#include <algorithm>
#include <utility>

#include <absl/hash/hash.h>

namespace stela {
namespace {

constexpr int offset_bits = 12;
constexpr std::size_t alignment = 8;
constexpr std::size_t page_bytes = alignment << offset_bits;
constexpr std::uint32_t page_number_mask = UINT32_MAX >> offset_bits;
/// No entry fits at the last offset of a page.
constexpr std::uint32_t none = UINT32_MAX;
constexpr std::size_t first_table_size = 1 << 12;

}  // namespace

/// Its name follows `name_bytes` directly.
struct VersionCache::Entry {
  Version version;
  Address next_in_chain;
  std::uint16_t name_bytes;

  static constexpr std::size_t header_bytes = 14;
  static std::size_t size_for(std::size_t name_size) {
    return (header_bytes + name_size + alignment - 1) & ~(alignment - 1);
  }
  char* name_data() { return reinterpret_cast<char*>(this) + header_bytes; }
  std::string_view name() { return {name_data(), name_bytes}; }
};

VersionCache::VersionCache() : table_(first_table_size, none) {}

VersionCache::Entry& VersionCache::entry_at(Address address) const {
  const Page& page = pages_[((address >> offset_bits) - first_page_) & page_number_mask];
  return *reinterpret_cast<Entry*>(&page.bytes[(address & ((1 << offset_bits) - 1)) * alignment]);
}

VersionCache::Address& VersionCache::chain_of(std::string_view name) const {
  return table_[absl::HashOf(name) & (table_.size() - 1)];
}

void VersionCache::for_each_in(const Page& page, std::uint32_t number, auto visit) {
  for (std::size_t offset = 0; offset < page.used;) {
    const auto address = static_cast<Address>(number << offset_bits | offset / alignment);
    Entry& entry = entry_at(address);
    visit(address, entry);
    offset += Entry::size_for(entry.name_bytes);
  }
}

Version* VersionCache::find(std::string_view name) {
  for (Address address = chain_of(name); address != none;) {
    Entry& entry = entry_at(address);
    if (entry.name() == name) return &entry.version;
    address = entry.next_in_chain;
  }
  return nullptr;
}

Version* VersionCache::add(std::string_view name, Version version) {
  if (++size_ > table_.size()) grow_table();
  const std::size_t bytes = Entry::size_for(name.size());
  if (pages_.empty() || pages_.back().used + bytes > page_bytes) {
    pages_.push_back({std::make_unique_for_overwrite<char[]>(page_bytes)});
  }
  Page& page = pages_.back();
  const auto address = static_cast<Address>((first_page_ + pages_.size() - 1) << offset_bits |
                                            page.used / alignment);
  auto* entry = new (&page.bytes[page.used]) Entry{version, std::exchange(chain_of(name), address),
                                                   static_cast<std::uint16_t>(name.size())};
  std::ranges::copy(name, entry->name_data());
  page.used += bytes;
  return &entry->version;
}

void VersionCache::prefetch_chain(std::string_view name) const {
  __builtin_prefetch(&chain_of(name));
}

void VersionCache::prefetch_entry(std::string_view name) const {
  if (const Address address = chain_of(name); address != none)
    __builtin_prefetch(&entry_at(address));
}

std::size_t VersionCache::drop_oldest() {
  std::size_t above_zero = 0;
  for_each_in(pages_.front(), first_page_, [&](Address address, Entry& entry) {
    Address* link = &chain_of(entry.name());
    while (*link != address) link = &entry_at(*link).next_in_chain;
    *link = entry.next_in_chain;
    --size_;
    if (entry.version > 0) ++above_zero;
  });
  pages_.pop_front();
  ++first_page_;
  return above_zero;
}

std::size_t VersionCache::bytes() const {
  return pages_.size() * page_bytes + table_.size() * sizeof(Address);
}

void VersionCache::grow_table() {
  table_.assign(table_.size() * 2, none);
  std::uint32_t number = first_page_;
  for (const Page& page : pages_) {
    for_each_in(page, number++, [&](Address address, Entry& entry) {
      entry.next_in_chain = std::exchange(chain_of(entry.name()), address);
    });
  }
}

}  // namespace stela
