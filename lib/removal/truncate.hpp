#pragma once

#include <stela/removal/removal.hpp>

namespace stela::removal {

/// One pass of `StoreOptions::retention` over the events past `done`, which it moves on as far as
/// no later pass need look again.
Result<void> apply_retention(const Store& store, Position& done, const std::stop_token& stop);

}  // namespace stela::removal
