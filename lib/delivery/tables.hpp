#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <stela/store.hpp>

#include "delivery/ledger.hpp"

namespace stela::delivery {

/// One ledger's rows in the store's tables.
class Tables {
 public:
  /// `name` has a prefix for its kind of owner, such as "relay/".
  Tables(Store store, std::string name);

  /// The names of the stored ledgers that start with `prefix`, without it.
  static Result<std::vector<std::string>> names(const Store& store, std::string_view prefix);

  Result<std::optional<Snapshot>> load() const;
  /// Writes the ledger's changes, and marks them saved.
  Result<void> save(Ledger& ledger, Durability durability) const;
  Result<void> remove() const;

  /// What became of an event that went out through a lane.
  Result<std::optional<Settlement>> settlement(const EventView& event) const;
  /// When the cursor passed `position`.
  Result<std::optional<Time>> passed_at(Position position) const;

 private:
  std::string position_key(Position position) const;
  std::string version_key(std::string_view tenant, std::string_view stream, Version version) const;
  Result<void> write_if_large(Commit& commit) const;

  Store store_;
  std::string name_;
  std::string prefix_;
};

}  // namespace stela::delivery
