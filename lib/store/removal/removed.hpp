#pragma once

#include <cstdint>
#include <string>

#include <stela/base/result.hpp>

#include "store/database/database.hpp"

namespace stela {

/// What retention has taken from a store so far.
struct Removed {
  /// No event up to here is left.
  Position through;
  std::uint64_t events = 0;
  /// Of those that are still in the files.
  std::uint64_t unreclaimed_bytes = 0;
  /// No event past this has been removed.
  Position highest{};

  static Result<Removed> read(const Database& database);
  /// In `tables`.
  static std::string key();
  std::string encode() const;
};

}  // namespace stela
