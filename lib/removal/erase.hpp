#pragma once

#include <stela/removal/removal.hpp>

#include "removal/requests.hpp"

namespace stela::removal {

enum class Reach {
  rows,   ///< Until no read finds the data.
  files,  ///< Until no file holds it.
};

/// Carries on with every unfinished erasure. `store` must see all tenants.
Result<Erased> finish_erasures(const Store& store, Reach reach, const RemovalOptions& options = {});

/// Carries out those of `export_erasures` that a restored store has not had.
Result<Erased> reapply_erasures(const Store& store, std::string_view exported);

/// Whose data it takes, for people.
std::string describe(const Request& request);

}  // namespace stela::removal
