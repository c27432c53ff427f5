#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <stela/store/store.hpp>

#include "delivery/feed.hpp"

namespace stela::delivery {

/// One ledger's rows in the store's tables.
class Tables {
 public:
  Tables(Store store, std::string name, std::shared_ptr<Sidecar> sidecar = {});

  /// The names of the stored ledgers.
  static Result<std::vector<std::string>> names(const Store& store);

  Result<std::optional<Snapshot>> load() const;
  /// Writes the ledger's changes, and marks them saved.
  Result<void> save(Ledger& ledger, Durability durability) const;
  Result<void> note_stopped() const { return sidecar_ ? sidecar_->stopped() : Result<void>(); }
  Result<void> remove() const;

  /// What became of an event that went out through a lane.
  Result<std::optional<Settlement>> settlement(const EventView& event) const;
  /// When the cursor passed `position`.
  Result<std::optional<Time>> passed_at(Position position) const;

 private:
  std::string position_key(Position position) const;
  std::string version_key(std::string_view tenant, std::string_view stream, Version version) const;
  Result<void> add_history(const Ledger& ledger, Commit& commit) const;

  Store store_;
  std::string name_;
  std::string prefix_;
  std::shared_ptr<Sidecar> sidecar_;
};

}  // namespace stela::delivery
