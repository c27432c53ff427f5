#pragma once

#include <cstdint>
#include <iterator>
#include <string>

#include "support/split_mix.hpp"

namespace stela::bench {

class Random : public testing::SplitMix {
 public:
  using SplitMix::SplitMix;

  std::uint32_t below(std::size_t bound) {
    return static_cast<std::uint32_t>(((next() >> 32) * bound) >> 32);
  }

  template <class Choices>
  const auto& pick(const Choices& choices) {
    return choices[below(std::size(choices))];
  }
};

/// Overwrites `text` with a random UUID.
inline void spell_uuid(std::string& text, Random& random) {
  text = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx";
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < text.size(); ++i, bits >>= 4) {
    if (i % 16 == 0) bits = random.next();
    if (text[i] == 'x') text[i] = "0123456789abcdef"[bits % 16];
  }
}

}  // namespace stela::bench
