#include "workloads/append.hpp"

#include <algorithm>
#include <vector>

#include "harness/check.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

/// Returns how many events it appended.
using AppendWorkload = std::function<std::uint64_t(Run&, EventLog&)>;

AppendWorkload blocking(std::uint32_t writer_count, std::uint32_t events_per_commit) {
  return [=](Run& run, EventLog& log) {
    const auto streams = std::max(run.settings().streams(), writer_count);
    std::vector<Traffic> writers;
    for (std::uint32_t writer = 0; writer < writer_count; ++writer) {
      const auto first = streams * writer / writer_count;
      const auto end = streams * (writer + 1) / writer_count;
      writers.emplace_back(TrafficShape{
          .streams = end - first, .events_per_commit = events_per_commit, .first_stream = first});
    }
    const auto duration = run.settings().duration(append_duration);
    return measure_appends(run, [&] { return drive_blocking(log, writers, duration); });
  };
}

std::uint64_t asynchronous(Run& run, EventLog& log) {
  Traffic traffic({.streams = run.settings().streams()});
  return measure_async_appends(run, log, traffic);
}

void add(Suite& suite, std::string_view name, Durability durability,
         const AppendWorkload& workload) {
  const auto measure = [workload](Run& run, EventLog& log) {
    check_stored(log, workload(run, log));
  };
  suite.add_for_each(name, store_engines, [=](Run& run, const StoreEngine& engine) {
    measure(run, *engine.open(run.path("store"), durability));
  });
  if (durability == Durability::durable) {
    suite.add(name, "limit", [=](Run& run) { measure(run, *open_limit(run.path("store"))); });
  }
}

}  // namespace

std::uint64_t measure_appends(Run& run, const std::function<Tally()>& drive) {
  Tally tally;
  const auto elapsed = run.time([&] { tally = drive(); });
  run.report_rate(tally.events, elapsed);
  run.report_latencies(tally.latencies);
  return tally.events;
}

std::uint64_t measure_async_appends(Run& run, EventLog& log, Traffic& traffic) {
  const AsyncPlan plan{.duration = run.settings().duration(append_duration)};
  return measure_appends(run, [&] { return drive_async(log, traffic, plan); });
}

void check_stored(EventLog& log, std::uint64_t events) {
  check_count("events after reopening", log.reopen_and_verify(), events);
}

void add_append_workloads(Suite& suite) {
  add(suite, "durable_1", Durability::durable, blocking(1, 1));
  add(suite, "durable_8", Durability::durable, blocking(8, 1));
  add(suite, "durable_64", Durability::durable, blocking(64, 1));
  add(suite, "durable_async", Durability::durable, asynchronous);
  add(suite, "durable_batch", Durability::durable, blocking(64, 64));
  add(suite, "buffered_1", Durability::buffered, blocking(1, 1));
}

}  // namespace stela::bench
