#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <optional>
#include <span>
#include <vector>

#include "data/appends.hpp"
#include "engines/engine.hpp"
#include "harness/clock.hpp"
#include "harness/latencies.hpp"

namespace stela::bench {

/// How many events were appended or read, and how long each call took.
struct Tally {
  std::uint64_t events = 0;
  Latencies latencies{};
};

/// Waits for the threads, and adds up what they did.
Tally sum_of(std::vector<std::future<Tally>> threads);

/// Blocking appends, back to back, with a thread for each writer.
Tally drive_blocking(EventLog& log, std::span<Traffic> writers, Seconds duration);

/// The next `count` appends, blocking and on the calling thread. Returns `count`.
inline std::uint64_t drive_count(EventLog& log, AppendSource& source, std::uint64_t count) {
  Append append;
  for (std::uint64_t made = 0; made < count && source.next(append); ++made) log.append(append);
  return count;
}

struct AsyncPlan {
  std::size_t in_flight = commits_in_flight;
  /// Unset: until the source ends.
  std::optional<Seconds> duration{};
  /// Unset: as fast as commits finish. With a rate, latency counts from when a commit was due, so
  /// a stall is charged to every commit that it delays.
  std::optional<double> commits_per_second{};
};

/// Asynchronous appends from the calling thread. Returns when all have finished.
Tally drive_async(EventLog& log, AppendSource& source, const AsyncPlan& plan);

/// Appends at a fixed rate, with room for so many in flight that none waits for another to finish.
inline Tally drive_paced(EventLog& log, AppendSource& source, double commits_per_second,
                         Seconds duration) {
  return drive_async(log, source, {8192, duration, commits_per_second});
}

}  // namespace stela::bench
