#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include <stela/base/types.hpp>

namespace stela {

/// Versions by name, in about 20 bytes more than the name: a third of what a map of strings takes.
/// Names are packed into pages in the order of their arrival, and leave a page at a time.
class VersionCache {
 public:
  VersionCache();

  /// Null if there is none. Versions stay in place until `drop_oldest`.
  Version* find(std::string_view name);
  Version* add(std::string_view name, Version version);

  /// The two steps of loading what `find` will touch.
  void prefetch_chain(std::string_view name) const;
  void prefetch_entry(std::string_view name) const;

  /// Returns how many of the dropped versions were above 0.
  std::size_t drop_oldest();

  bool empty() const { return pages_.empty(); }
  std::size_t bytes() const;

 private:
  struct Entry;
  struct Page {
    std::unique_ptr<char[]> bytes;
    std::size_t used = 0;
  };

  /// Where an entry is: its page's number, which may wrap, and its offset.
  using Address = std::uint32_t;

  Entry& entry_at(Address address) const;
  Address& chain_of(std::string_view name) const;
  void for_each_in(const Page& page, std::uint32_t number, auto visit);
  void grow_table();

  std::deque<Page> pages_;
  std::uint32_t first_page_ = 0;
  std::size_t size_ = 0;
  /// The first entry of each hash chain.
  mutable std::vector<Address> table_;
};

}  // namespace stela
