#pragma once

#include <functional>

#include "drivers/drivers.hpp"
#include "harness/run.hpp"

namespace stela::bench {

/// Long enough for the fast workloads to span several flushes and compactions.
inline constexpr Seconds append_duration{5};

/// Times `drive`, reports its rate and latencies, and returns how many events it appended.
std::uint64_t measure_appends(Run& run, const std::function<Tally()>& drive);

/// The timed part of `durable_async`.
std::uint64_t measure_async_appends(Run& run, EventLog& log, Traffic& traffic);

/// Reopens and verifies `log`, and checks its number of events.
void check_stored(EventLog& log, std::uint64_t events);

}  // namespace stela::bench
