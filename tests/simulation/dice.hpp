#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace stela::simulation {

/// SplitMix64, which costs nothing to seed and rolls the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) { state_ = roll(); }

  std::uint64_t roll() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  std::size_t below(std::size_t limit) { return roll() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  auto pick(const auto& choices) { return choices[below(choices.size())]; }

  /// From a millisecond to about an hour, each scale as likely as any other.
  std::chrono::milliseconds duration() { return std::chrono::milliseconds(1L << below(23)); }

 private:
  std::uint64_t state_;
};

}  // namespace stela::simulation
