#pragma once

#include <cstdint>
#include <string>

#include "simulation/world.hpp"

namespace stela::simulation {

struct Ending {
  /// Empty if every promise was kept.
  std::string violation;
  /// The same for a seed, whatever else the stage has seen.
  std::uint64_t digest = 0;
};

/// Plays the history of `seed`. After a violation the stage is of no further use.
Ending play(Stage& stage, std::uint64_t seed, Tally& tally, bool is_traced = false);

}  // namespace stela::simulation
