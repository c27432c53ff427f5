#pragma once

#include <cstdint>
#include <vector>

#include "harness/clock.hpp"

namespace stela::bench {

/// A histogram of fixed size whose buckets are less than 1% wide.
class Latencies {
 public:
  Latencies();

  void record(Clock::duration latency);
  void merge(const Latencies& other);

  /// The latency that `fraction` of the samples do not exceed.
  Microseconds percentile(double fraction) const;
  Microseconds max() const { return max_; }

 private:
  std::vector<std::uint32_t> buckets_;
  Clock::duration max_{};
};

}  // namespace stela::bench
