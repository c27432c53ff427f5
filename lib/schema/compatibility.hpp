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

/// The types that each schema's file declares, as far as that is known. They tell a type that took
/// another's place from one that was renamed.
struct DeclaredTypes {
  Names before{};
  Names after{};
};

/// Follows both layouts from their roots, by ids and values, as a reader of the bytes would.
std::vector<Change> compare(const Layout& before, const Layout& after, DeclaredTypes declared = {});

/// The places of the fields and values that only `after` has, with those of its new types.
Names additions(const Layout& before, const Layout& after);

}  // namespace stela::schema
