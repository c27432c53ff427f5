#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <stela/store/store.hpp>

#include "delivery/feed.hpp"
#include "store/paged_pass.hpp"

namespace stela::delivery {

/// The part of a store that is to be delivered.
struct Scope {
  /// Its times, types, tags, query and tenant apply.
  ReadAll events{};
  std::optional<std::string> stream{};
  /// Only what stays within the process, and is forgotten with it, may see unsynced events.
  bool synced_only = true;
};

/// Makes the types in `scope` mean those after upcasting.
void select_after_upcasting(Scope& scope, DeliveryOptions& options);

/// Fills windows from a store.
class Reader final : public Feed {
 public:
  Reader(Store store, Scope scope) : store_(std::move(store)), scope_(std::move(scope)) {}

  Position last() const override { return store_.position(); }

  /// How many events in scope `lane` has at or before `cursor`.
  Result<std::uint64_t> count(const Lane& lane, Position cursor) const;

 private:
  Result<void> read_new_events(Window& window, EventVisitor take) override;
  Result<void> read_lane(const LaneRead& lane, Position cursor, EventVisitor take) override;
  ReadStream stream_selection(const std::string& tenant, Version from) const;

  Store store_;
  PagedPass pass_{store_};
  Scope scope_;
  Position synced_;
  /// With `scope_.stream`: no event past the cursor has a lower version.
  Version stream_floor_{1};
};

}  // namespace stela::delivery
