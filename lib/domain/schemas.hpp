#pragma once

#include <span>

#include <stela/schema/schema.hpp>

#include "schema/registry.hpp"

namespace stela::domain {

/// Code that only reads still has its schemas checked against the store's.
inline Result<void> register_unless_read_only(const Store& store,
                                              std::span<const EventType> types) {
  if (types.empty()) return {};
  Result<void> registered = register_types(store, types);
  return !registered && schema::takes_no_writes(registered.error()) ? Result<void>() : registered;
}

}  // namespace stela::domain
