#pragma once

#include <string>

#include <stela/store/store.hpp>

namespace stela {

/// Something that an operator did to a store, such as a skip, a redrive or an erasure.
struct AuditEntry {
  Time time{};
  /// The principal of the `ContextScope` that it was done in, or else the process's user.
  std::string who{};
  /// Such as "skip".
  std::string action{};
  /// What it was done to, for people.
  std::string target{};
};

/// Visits the store's audit trail, the newest entry first.
Result<void> read_audit(const Store& store, Visitor<const AuditEntry&> visit);

}  // namespace stela
