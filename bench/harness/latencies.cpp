#include "harness/latencies.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace stela::bench {
namespace {

// A bucket is a count of nanoseconds cut to its leading bits, like a floating-point number.
constexpr std::uint64_t fraction_bits = 7;
constexpr std::uint64_t buckets_per_doubling = 1 << fraction_bits;

std::size_t bucket_of(std::uint64_t nanoseconds) {
  const std::uint64_t dropped_bits = std::bit_width(nanoseconds >> (fraction_bits + 1));
  return dropped_bits * buckets_per_doubling + (nanoseconds >> dropped_bits);
}

std::chrono::nanoseconds middle_of(std::size_t bucket) {
  const auto dropped_bits = std::max<std::uint64_t>(bucket / buckets_per_doubling, 1) - 1;
  const auto leading_bits = bucket - dropped_bits * buckets_per_doubling;
  return std::chrono::nanoseconds(((2 * leading_bits + 1) << dropped_bits) / 2);
}

}  // namespace

Latencies::Latencies() : buckets_(bucket_of(INT64_MAX) + 1) {}

void Latencies::record(Clock::duration latency) {
  ++buckets_.at(bucket_of(std::chrono::nanoseconds(latency).count()));
  max_ = std::max(max_, latency);
}

void Latencies::merge(const Latencies& other) {
  for (std::size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
  max_ = std::max(max_, other.max_);
}

Microseconds Latencies::percentile(double fraction) const {
  auto remaining = std::ceil(fraction * std::accumulate(buckets_.begin(), buckets_.end(), 0.0));
  std::size_t bucket = 0;
  while ((remaining -= buckets_[bucket]) > 0) ++bucket;
  return std::min<Microseconds>(middle_of(bucket), max_);
}

}  // namespace stela::bench
