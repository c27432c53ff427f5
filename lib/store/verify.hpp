#pragma once

#include <functional>

#include <stela/store.hpp>

#include "store/view.hpp"

namespace stela {

/// See `Store::verify`.
Result<Verified> verify_store(const View& view, const std::function<void(double)>& progress);

}  // namespace stela
