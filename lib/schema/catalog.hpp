#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/container/node_hash_map.h>

#include <stela/store/store.hpp>

#include "schema/history.hpp"

namespace stela::schema {

/// Shows a store's FlatBuffers events as JSON, by the schemas that it keeps. It sees schemas that
/// are registered after it was made. One thread at a time may use a catalog.
class Catalog {
 public:
  struct Entry {
    /// The history as it is stored.
    std::string row{};
    /// Its hash.
    std::uint64_t edition = 0;
    std::optional<History> history{};
    /// The store's position when the row was read. Schemas are registered before their events are
    /// appended, so it holds for every event up to there.
    Position valid_through{};
  };

  explicit Catalog(Store store) : store_(std::move(store)) {}

  /// The schemas of the event's type and version, until the next call. Null if there are none.
  Result<const Entry*> find(const EventView& event);

  /// `event` with its FlatBuffers payload as JSON, which is valid until the next call. Other
  /// events stay as they are. Fails with `unreadable` if there is no schema that fits.
  Result<EventView> as_json(const EventView& event);

 private:
  Store store_;
  absl::node_hash_map<std::string, Entry> entries_;
  std::string key_;
  std::string json_;
};

}  // namespace stela::schema
