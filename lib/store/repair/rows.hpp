#pragma once

#include <optional>
#include <vector>

#include <stela/store/backup.hpp>

#include "store/backup/store_builder.hpp"
#include "store/repair/remains.hpp"

namespace stela::salvage {

/// Decides what becomes of a damaged store's rows.
class Rows {
 public:
  explicit Rows(const Remains& remains) : remains_(remains) {}

  Result<void> survey();

  /// As its latest row that can be read has it.
  const std::optional<Identity>& identity() const { return identity_; }
  /// A later row of it may be lost.
  bool is_identity_doubtful() const { return is_identity_doubtful_; }
  /// Whether a row may be missing from a table whose name starts with `prefix`.
  bool may_lack(std::string_view prefix) const;
  bool drops_projections() const;
  /// `has_removals`: events are gone from which rows could otherwise be derived.
  std::vector<Loss> losses(bool has_removals) const;

  Result<void> write(backup::StoreBuilder& builder, Position last) const;

 private:
  bool keeps(const Remains::Found& row) const;

  const Remains& remains_;
  std::optional<Identity> identity_;
  bool is_identity_doubtful_ = false;
  bool has_projections_ = false;
  bool has_erasures_ = false;
  std::uint64_t dropped_ = 0;
};

}  // namespace stela::salvage
