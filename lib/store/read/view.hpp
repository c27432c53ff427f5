#pragma once

#include <stela/base/types.hpp>

#include "store/database/database.hpp"
#include "store/format/identity.hpp"

namespace stela {

/// The store as a read sees it. The database may hold later commits, which are not yet synced and
/// must stay unseen.
struct View {
  const Database& database;
  const Identity& identity;
  Position last;
};

}  // namespace stela
