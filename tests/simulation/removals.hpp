#pragma once

#include <vector>

#include "simulation/world.hpp"

namespace stela::simulation {

/// Erases a stream or a tag. Unless it `purges`, it is stopped before it rewrites the files.
void erase_something(World& world, bool purges);

/// Truncates a stream or a tenant, and returns the events that went. Unless it `reclaims`, it is
/// stopped before it gives the disk back.
std::vector<Index> truncate_something(World& world, bool reclaims);

}  // namespace stela::simulation
