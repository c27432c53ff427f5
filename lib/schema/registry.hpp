#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <stela/store/store.hpp>

#include "schema/history.hpp"

// The schemas that a store keeps. Every function is thread-safe, and writes all or nothing.
namespace stela::schema {

struct Registration {
  std::string type;
  std::uint32_t version;
  Layout layout;
  /// The types in its file, if that is at hand.
  Names declared{};
};

/// Returns what became of each. It writes only if something changed, and then durably.
Result<std::vector<Registered>> register_layouts(const Store& store,
                                                 std::span<const Registration> registrations);

/// Adds the schemas of another store, if they agree with this one's.
Result<void> merge_histories(const Store& store, std::span<const History> histories);

/// By type and version. With a `type`, only its versions.
Result<std::vector<History>> stored_histories(const Store& store, std::string_view type = {});

/// A history as it is stored, and its decoding.
Result<std::optional<std::string>> stored_row(const Store& store, std::string_view type,
                                              std::uint32_t version);
Result<History> decode_row(std::string_view row);

/// Whether registering failed only because the store is not, or no longer, writable.
inline bool takes_no_writes(const Error& error) {
  return error.code == ErrorCode::read_only || error.code == ErrorCode::write_failed;
}

}  // namespace stela::schema
