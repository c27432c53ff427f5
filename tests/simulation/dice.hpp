#pragma once

#include <chrono>
#include <cstddef>

#include "support/split_mix.hpp"

namespace stela::simulation {

class Dice : public testing::SplitMix {
 public:
  using SplitMix::SplitMix;

  std::size_t below(std::size_t limit) { return next() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  auto pick(const auto& choices) { return choices[below(choices.size())]; }

  /// From a millisecond to about an hour, each scale as likely as any other.
  std::chrono::milliseconds duration() { return std::chrono::milliseconds(1L << below(23)); }
};

}  // namespace stela::simulation
