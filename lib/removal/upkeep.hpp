#pragma once

#include <stela/store/store.hpp>

namespace stela::removal {

/// For a store that has just been opened for writing: hides what an unfinished erasure was to
/// take, and starts a thread if files are left to purge or there is a retention to apply.
Result<void> start_upkeep(const Store& store);

}  // namespace stela::removal
