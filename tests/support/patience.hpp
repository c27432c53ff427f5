#pragma once

#include <stela/base/types.hpp>

namespace stela::testing {

/// Far enough away that only a hang reaches it.
inline Deadline patiently() { return std::chrono::steady_clock::now() + std::chrono::seconds(60); }

}  // namespace stela::testing
