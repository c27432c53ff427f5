#pragma once

#include <chrono>

namespace stela::bench {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Microseconds = std::chrono::duration<double, std::micro>;

inline Clock::time_point after(Seconds span, Clock::time_point from = Clock::now()) {
  return from + std::chrono::duration_cast<Clock::duration>(span);
}

template <class Work>
Seconds time_of(Work&& work) {
  const auto start = Clock::now();
  work();
  return Clock::now() - start;
}

}  // namespace stela::bench
