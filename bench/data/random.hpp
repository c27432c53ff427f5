#pragma once

#include <cstdint>
#include <iterator>
#include <string>

namespace stela::bench {

/// SplitMix64: a nanosecond a number, and the same numbers with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) { state_ = next(); }

  std::uint64_t next() {
    auto bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint32_t below(std::size_t bound) {
    return static_cast<std::uint32_t>(((next() >> 32) * bound) >> 32);
  }

  template <class Choices>
  const auto& pick(const Choices& choices) {
    return choices[below(std::size(choices))];
  }

 private:
  std::uint64_t state_;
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
