#pragma once

#include <stela/store/store.hpp>

namespace stela::removal {

/// Drops the notes of handlers' work that no restore needs any more.
Result<void> trim_effects(const Store& store);

}  // namespace stela::removal
