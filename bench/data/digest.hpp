#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include <benchmark/benchmark.h>

#include <stela/base/event.hpp>

namespace stela::bench {

/// What every engine's reads do with an event: a checksum that depends on the order, cheap enough
/// not to hide the engine's own cost.
class Digest {
 public:
  void operator()(const EventView& event) {
    // The engines choose these two themselves, so they cannot be compared.
    benchmark::DoNotOptimize(&event.id);
    benchmark::DoNotOptimize(&event.time);
    const auto place = (event.position.value << 20) + event.version.value;
    sum_ =
        sum_ * 0x100000001b3 + place + touch(event.stream) + touch(event.type) + touch(event.data);
    ++events_;
  }

  std::uint64_t events() const { return events_; }

  friend bool operator==(const Digest&, const Digest&) = default;

 private:
  /// Reads a word from each cache line.
  static std::uint64_t touch(std::string_view bytes) {
    constexpr std::size_t cache_line = 64;
    std::uint64_t sum = bytes.size();
    if (bytes.size() < sizeof sum) return sum;
    const auto last = bytes.size() - sizeof sum;
    for (std::size_t at = 0; at < last; at += cache_line) sum += word(bytes.data() + at);
    return sum + word(bytes.data() + last);
  }

  static std::uint64_t word(const char* bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  std::uint64_t sum_ = 0;
  std::uint64_t events_ = 0;
};

}  // namespace stela::bench
