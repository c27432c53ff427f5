#include "engines/stela.hpp"
#include "harness/check.hpp"
#include "harness/process.hpp"
#include "workloads/append.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

constexpr Seconds cold_duration(2);

/// Fills a store and runs `durable_async` on its streams, before and after a reopening.
void append_to_filled_store(Run& run, HistoryShape shape) {
  shape.streams = run.settings().count(shape.streams);
  History history(shape);
  Traffic traffic({.streams = shape.streams, .first_version = shape.events_per_stream});
  const auto harness_bytes = resident_bytes();

  Stela stela(run.path("store"));
  drive_async(stela, history, {});
  sync_file_system(run.path("store"));
  auto appended = measure_async_appends(run, stela, traffic);
  run.report("reopen_ms", std::chrono::duration<double, std::milli>(stela.reopen()).count());
  std::uint64_t cold_events = 0;
  const auto cold_time = time_of([&] {
    cold_events =
        drive_async(stela, traffic, {.duration = run.settings().duration(cold_duration)}).events;
  });
  run.report("cold_items_per_second", static_cast<double>(cold_events) / cold_time.count());
  appended += cold_events;
  run.report("resident_mib",
             static_cast<double>(peak_resident_bytes() - harness_bytes) / (1 << 20));

  // Verifying 20 million events would take longer than all the rest.
  stela.reopen();
  const auto info = stela.store().info();
  check_count("events after reopening", info.position.value, shape.events() + appended);
  check_count("streams after reopening", info.streams, shape.streams);
}

}  // namespace

void add_scale_workloads(Suite& suite) {
  const auto add = [&](std::string_view name, HistoryShape shape) {
    suite.add(name, "stela", [=](Run& run) { append_to_filled_store(run, shape); }, Process::own);
  };
  add("scale_base", {.streams = 20'000, .events_per_stream = 100, .events_per_commit = 25});
  add("scale_events", {.streams = 20'000, .events_per_stream = 1'000, .events_per_commit = 25});
  add("scale_streams", {.streams = 2'000'000, .events_per_stream = 1});
}

}  // namespace stela::bench
