#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "store/format/keys.hpp"

namespace stela::salvage {

inline constexpr std::size_t family_count = static_cast<std::size_t>(Family::index) + 1;

/// RocksDB numbers the families in the order of their creation, which is that of `Family`.
inline std::optional<Family> family_numbered(std::uint64_t number) {
  return number < family_count ? std::optional(static_cast<Family>(number)) : std::nullopt;
}

/// RocksDB ends each key in a file with its sequence number and a byte for the kind of write.
inline constexpr std::size_t key_trailer_bytes = 8;

/// One write to a key.
struct Entry {
  std::string_view key;
  std::string_view value;
  /// The highest is the key's latest write.
  std::uint64_t sequence = 0;
  bool is_deletion = false;
};

/// Keys whose writes cannot be read.
struct Hole {
  struct Bound {
    std::string key;
    bool is_inside = true;
  };

  Bound first{};
  /// Unset if there is no bound.
  std::optional<Bound> last{};
  /// No write in it is later.
  std::uint64_t sequence = UINT64_MAX;

  bool has(std::string_view key) const {
    return (first.is_inside ? key >= first.key : key > first.key) &&
           (!last || (last->is_inside ? key <= last->key : key < last->key));
  }
};

}  // namespace stela::salvage
