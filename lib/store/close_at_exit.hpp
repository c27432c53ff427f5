#pragma once

#include <stela/store/store.hpp>

namespace stela {

/// Has `store` closed when the program exits, if it is still open. A global handle would otherwise
/// close it after RocksDB's own globals are gone. Call it once the store has been opened.
void close_at_exit(const Store& store);

}  // namespace stela
