#pragma once

#include <mutex>

#include <stela/store/store.hpp>

#include "store/read/view.hpp"

namespace stela {

/// See `Store::verify`.
/// `no_rewrites` has been held since before the view was taken, and is soon released.
Result<Verified> verify_store(const View& view, std::unique_lock<std::mutex> no_rewrites,
                              const StageProgress& progress);

}  // namespace stela
