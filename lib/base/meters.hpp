#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>

// Numbers that one thread at a time updates, and any thread reads. Updating takes no lock and no
// atomic read-modify-write.
namespace stela {

class Counter {
 public:
  void add(std::uint64_t amount = 1) { count_.store(value() + amount, std::memory_order_relaxed); }
  std::uint64_t value() const { return count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> count_ = 0;
};

class Histogram {
 public:
  /// Rising and inclusive. Larger values go to one more bucket.
  explicit Histogram(std::span<const std::uint64_t> bounds) : bounds_(bounds) {}

  void observe(std::uint64_t value, std::uint64_t times = 1) {
    std::size_t bucket = 0;
    while (bucket < bounds_.size() && value > bounds_[bucket]) ++bucket;
    counts_[bucket].add(times);
    sum_.add(value * times);
  }

  std::span<const std::uint64_t> bounds() const { return bounds_; }
  std::uint64_t count_in(std::size_t bucket) const { return counts_[bucket].value(); }
  std::uint64_t sum() const { return sum_.value(); }

 protected:
  static constexpr std::size_t most_bounds = 22;

 private:
  std::span<const std::uint64_t> bounds_;
  Counter sum_;
  std::array<Counter, most_bounds + 1> counts_;
};

/// Of how many things there were.
class SizeHistogram : public Histogram {
 public:
  SizeHistogram() : Histogram(sizes) {}

 private:
  static constexpr std::array<std::uint64_t, 11> sizes{1,  2,   4,   8,    16,  32,
                                                       64, 128, 256, 1024, 4096};
};

/// In nanoseconds.
class DurationHistogram : public Histogram {
 public:
  DurationHistogram() : Histogram(nanoseconds) {}

  void observe(std::chrono::nanoseconds duration, std::uint64_t times = 1) {
    Histogram::observe(static_cast<std::uint64_t>(duration.count()), times);
  }

 private:
  static constexpr std::uint64_t us = 1000, ms = 1000 * us, s = 1000 * ms;
  static constexpr std::array<std::uint64_t, most_bounds> nanoseconds{
      5 * us,    10 * us,   25 * us, 50 * us, 100 * us, 250 * us, 500 * us, ms,
      2500 * us, 5 * ms,    10 * ms, 25 * ms, 50 * ms,  100 * ms, 250 * ms, 500 * ms,
      s,         2500 * ms, 5 * s,   10 * s,  30 * s,   60 * s};
};

}  // namespace stela
