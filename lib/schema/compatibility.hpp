#pragma once

#include <set>
#include <string>
#include <vector>

#include "schema/layout.hpp"

namespace stela::schema {

/// Whom a change would make fail or misread.
enum class Harm {
  none,
  old_code,   ///< Code with the old schema, when it reads new bytes.
  old_bytes,  ///< Code with the new schema, when it reads what is stored.
  both,
};

/// One difference between two layouts.
struct Change {
  enum class Nature { added, renamed, other };

  /// Such as "bank.Deposited.amount": by the old names, unless it was added.
  std::string place;
  std::string what;
  Harm harm = Harm::none;
  Nature nature = Nature::other;

  bool risks_old_bytes() const { return harm == Harm::old_bytes || harm == Harm::both; }
  bool breaks_old_code() const { return harm == Harm::old_code || harm == Harm::both; }
};

using Names = std::set<std::string, std::less<>>;

/// Follows both layouts from their roots, by ids and values, as a reader of the bytes would.
/// `lasting` names further types that both schemas declare: one of those in the place of another
/// type is a replacement, and no rename.
std::vector<Change> compare(const Layout& before, const Layout& after, Names lasting = {});

}  // namespace stela::schema
