#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace stela {

struct Uuid {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// Version 4, from the operating system's randomness.
  static Uuid random();
  /// Takes only what `append_to` writes: ids are compared as text, so upper case is another id.
  static std::optional<Uuid> parse(std::string_view text);

  void append_to(std::string& out) const;
  std::string str() const;

  friend bool operator==(Uuid, Uuid) = default;
};

}  // namespace stela
