#include "workloads/append.hpp"

#include <algorithm>
#include <vector>

#include "harness/check.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {

Writers::Writers(const Settings& settings, const AppendPlan& plan)
    : blocks_(plan.writers > 0), duration_(settings.duration(plan.duration)) {
  const auto count = std::max(plan.writers, 1U);
  const auto streams = std::max(plan.traffic.streams, count);
  for (std::uint32_t writer = 0; writer < count; ++writer) {
    const auto first = streams * writer / count;
    auto share = plan.traffic;
    share.first_stream += first;
    share.streams = streams * (writer + 1) / count - first;
    shares_.emplace_back(share);
  }
}

Tally Writers::drive(EventLog& log) {
  return blocks_ ? drive_blocking(log, shares_, duration_)
                 : drive_async(log, shares_.front(), {.duration = duration_});
}

void measure_plan(Run& run, EventLog& log, const AppendPlan& plan) {
  Writers writers(run.settings(), plan);
  check_stored(log, measure_appends(run, [&] { return writers.drive(log); }));
}

void add_append_workload(Suite& suite, std::string_view name, const AppendPlan& plan) {
  suite.add_for_each(name, all_store_engines, [=](Run& run, const StoreEngine& engine) {
    const auto store = engine.open(run.path("store"), plan.durability);
    store->index(plan.traffic.event);
    measure_plan(run, *store, plan);
  });
  if (plan.durability == Durability::durable) {
    suite.add(name, "limit",
              [=](Run& run) { measure_plan(run, *open_limit(run.path("store")), plan); });
  }
}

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
  const auto streams = suite.settings().streams();
  add_append_workload(suite, "durable_1", {{streams}, 1});
  add_append_workload(suite, "durable_8", {{streams}, 8});
  add_append_workload(suite, "durable_64", {{streams}, 64});
  add_append_workload(suite, "durable_async", {{streams}});
  add_append_workload(suite, "durable_batch", {{.streams = streams, .events_per_commit = 64}, 64});
  add_append_workload(suite, "buffered_1", {{streams}, 1, Durability::buffered});
}

}  // namespace stela::bench
