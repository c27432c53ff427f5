#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <stela/store.hpp>

#include "delivery/ledger.hpp"
#include "delivery/window.hpp"

namespace stela::delivery {

/// The part of a store that is to be delivered.
struct Scope {
  /// Its times, types, tags and tenant apply.
  ReadAll events{};
  std::optional<std::string> stream{};
};

/// Fills windows from a store, with synced events only.
class Reader {
 public:
  Reader(Store store, Scope scope) : store_(std::move(store)), scope_(std::move(scope)) {}

  Result<void> fill(Window& window);

  /// How many events in scope `lane` has at or before `cursor`.
  Result<std::uint64_t> count(const Lane& lane, Position cursor) const;

 private:
  Result<void> read_new_events(Window& window);
  Result<void> read_lane(LaneRead& lane, std::size_t max_events, Window& window) const;
  ReadStream stream_selection(const std::string& tenant, Version from) const;

  Store store_;
  Scope scope_;
  Position synced_;
  /// With `scope_.stream`: no event past the cursor has a lower version.
  Version stream_floor_{1};
};

}  // namespace stela::delivery
