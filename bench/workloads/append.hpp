#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "drivers/drivers.hpp"
#include "harness/run.hpp"
#include "harness/suite.hpp"

namespace stela::bench {

/// Long enough for the fast workloads to span several flushes and compactions.
inline constexpr Seconds append_duration{5};

struct AppendPlan {
  /// Of all writers together.
  TrafficShape traffic;
  /// Threads that block. With none, one thread keeps `commits_in_flight` in flight.
  std::uint32_t writers = 0;
  Durability durability = Durability::durable;
  /// At full scale.
  Seconds duration = append_duration;
};

/// The writers of a plan, ready to start. Each has its own share of the streams.
class Writers {
 public:
  Writers(const Settings& settings, const AppendPlan& plan);

  Tally drive(EventLog& log);

 private:
  bool blocks_;
  Seconds duration_;
  std::vector<Traffic> shares_;
};

/// Times a plan on an empty log, and checks what it stored.
void measure_plan(Run& run, EventLog& log, const AppendPlan& plan);
/// That, for each engine.
void add_append_workload(Suite& suite, std::string_view name, const AppendPlan& plan);

/// Times `drive`, reports its rate and latencies, and returns how many events it appended.
std::uint64_t measure_appends(Run& run, const std::function<Tally()>& drive);

/// The timed part of `durable_async`.
std::uint64_t measure_async_appends(Run& run, EventLog& log, Traffic& traffic);

/// Reopens and verifies `log`, and checks its number of events.
void check_stored(EventLog& log, std::uint64_t events);

}  // namespace stela::bench
