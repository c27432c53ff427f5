#pragma once

#include <stela/removal/removal.hpp>

#include "removal/plan.hpp"

namespace stela::removal {

/// Replaces the rows of each projection that has taken an event which is now erased, and names it
/// in `erased`.
Result<void> renew_projections(const Store& store, const Plan& plan, const RemovalOptions& options,
                               Erased& erased);

}  // namespace stela::removal
