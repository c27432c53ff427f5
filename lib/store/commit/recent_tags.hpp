#pragma once

#include <string_view>
#include <vector>

#include <stela/base/types.hpp>

#include "store/format/checksum.hpp"

namespace stela {

/// For each tag, a position that none of its events lies past. Tags share slots, so the bound can
/// be too high, which only costs a look at the index.
class RecentTags {
 public:
  explicit RecentTags(Position last) : slots_(slot_count, last) {}

  /// These take a tag's key prefix.
  void note(std::string_view prefix, Position position) { slots_[slot_of(prefix)] = position; }
  Position bound(std::string_view prefix) const { return slots_[slot_of(prefix)]; }

 private:
  static constexpr std::size_t slot_count = 1 << 15;

  static std::size_t slot_of(std::string_view prefix) { return checksum(prefix) % slot_count; }

  std::vector<Position> slots_;
};

}  // namespace stela
