#pragma once

#include <array>
#include <atomic>

#include <stela/transport/transport.hpp>

#include "base/meters.hpp"

namespace stela::delivery {

/// What one run of a relay, subscription or inbox has done.
struct Meters {
  std::atomic<bool> is_running = false;
  /// When the call of the transport or the user's code began, while one is under way.
  std::atomic<Deadline> calling_since = Deadline::max();
  /// Of each batch.
  DurationHistogram sends;
  /// Of each call of a handler, with its commit.
  DurationHistogram handlings;
  /// Messages, by the number of their `Verdict`.
  std::array<Counter, static_cast<std::size_t>(Verdict::gone) + 1> verdicts;
  Counter dead_letters;
  Counter outages;

  void count(Verdict verdict, std::uint64_t messages = 1) {
    verdicts[static_cast<std::size_t>(verdict)].add(messages);
  }
  std::uint64_t count_of(Verdict verdict) const {
    return verdicts[static_cast<std::size_t>(verdict)].value();
  }
};

}  // namespace stela::delivery
