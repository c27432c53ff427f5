#pragma once

#include <cstddef>
#include <memory>

#include <stela/domain/aggregate.hpp>

namespace stela::domain {

/// An aggregate's state at a stored version.
struct Folded {
  /// Null if nothing is loaded.
  std::unique_ptr<detail::AnyState> state{};
  Version version{};
  /// That of the latest snapshot that it knows of.
  Version snapshot{};
  /// Of the encoded state when last measured, and of the payloads applied since.
  std::size_t measured_bytes = 0;
  std::size_t added_bytes = 0;
  /// See `CacheEra`.
  std::uint64_t era = 0;
};

}  // namespace stela::domain
