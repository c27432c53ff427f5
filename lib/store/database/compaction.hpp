#pragma once

#include <stela/store/store.hpp>

namespace stela {

/// `Store::compact` for a writer, which asks `proceed` now and then, and ends once that says no.
Result<void> compact_while(const Store& store, Visitor<> proceed);

}  // namespace stela
