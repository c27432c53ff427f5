#include <algorithm>
#include <future>
#include <vector>

#include "harness/check.hpp"
#include "harness/process.hpp"
#include "workloads/append.hpp"
#include "workloads/read.hpp"
#include "workloads/workloads.hpp"

// Events, stores and neighbours that differ from those of the main workloads.
namespace stela::bench {
namespace {

constexpr Seconds shape_duration{3};

/// Times one `read`, which returns how many events it saw, of a fixture that no cache holds.
void measure_cold(Run& run, const StoreEngine& engine, HistoryShape shape,
                  const std::function<std::uint64_t(EventStore&)>& read) {
  const auto folder = fixture(run.settings(), engine, shape);
  drop_from_page_cache(folder);
  const auto bytes_before = bytes_read_from_disk();
  std::unique_ptr<EventStore> store;
  const Seconds opening = time_of([&] { store = engine.open(folder, Durability::durable); });
  std::uint64_t events = 0;
  const Seconds elapsed = run.time([&] { events = read(*store); });
  run.report_rate(events, elapsed);
  run.report("open_ms", 1e3 * opening.count());
  run.report("disk_read_mib",
             static_cast<double>(bytes_read_from_disk() - bytes_before) / (1 << 20));
}

// Streams with neighbouring numbers lie far apart, and so few of them leave most of the store cold.
void cold_load(Run& run, const StoreEngine& engine, HistoryShape shape) {
  const ExpectedDigests expected(shape);
  measure_cold(run, engine, shape, [&](EventStore& store) {
    const Loader load = std::bind_front(&EventStore::load, &store);
    std::uint64_t events = 0;
    Latencies latencies;
    for (StreamNumber stream = 0; stream < run.settings().count(500); ++stream) {
      const auto started = Clock::now();
      events += checked_load(load, stream, expected);
      latencies.record(Clock::now() - started);
    }
    run.report_latencies(latencies);
    return events;
  });
}

void cold_scan(Run& run, const StoreEngine& engine, HistoryShape shape) {
  const ExpectedDigests expected(shape);
  measure_cold(run, engine, shape,
               [&](EventStore& store) { return checked_scan(store, expected); });
}

/// The clock runs until every relay has published everything.
void many_relays(Run& run, const StoreEngine& engine, const AppendPlan& plan) {
  constexpr std::size_t relays = 16;
  Writers writers(run.settings(), plan);
  const auto store = engine.open(run.path("store"), plan.durability);
  store->start_relays(relays);
  const auto events = measure_appends(run, [&] {
    auto tally = writers.drive(*store);
    check_count("events published", store->finish_relay(), relays * tally.events);
    return tally;
  });
  check_stored(*store, events);
}

/// Loads streams at random. Those from `first_growing` on are being appended to.
Tally load_until(Clock::time_point deadline, const Loader& load, Random random,
                 const ExpectedDigests& expected, StreamNumber first_growing) {
  Tally tally;
  Clock::time_point finished;
  do {
    const StreamNumber stream = random.below(expected.by_stream.size());
    const auto started = Clock::now();
    if (stream < first_growing) {
      tally.events += checked_load(load, stream, expected);
    } else {
      Digest digest;
      load(stream_name(stream), digest);
      check(digest.events() >= expected.by_stream[stream].events(), "a stream has lost events");
      tally.events += digest.events();
    }
    finished = Clock::now();
    tally.latencies.record(finished - started);
  } while (finished < deadline);
  return tally;
}

void readers_and_writers(Run& run, const StoreEngine& engine, HistoryShape shape) {
  constexpr std::uint32_t reader_count = 2;
  constexpr std::uint32_t writer_count = 8;
  shape.streams = std::max(shape.streams, 2 * writer_count);
  const StreamNumber half = shape.streams / 2;
  const ExpectedDigests expected(shape);
  const TrafficShape traffic{.streams = shape.streams - half,
                             .first_version = shape.events_per_stream,
                             .first_stream = half};
  Writers writers(run.settings(),
                  {.traffic = traffic, .writers = writer_count, .duration = shape_duration});
  const auto store =
      engine.open(copy_fixture(run, fixture(run.settings(), engine, shape)), Durability::durable);
  checked_scan(*store, expected);
  std::vector<Loader> loaders(reader_count);
  for (auto& load : loaders) load = store->new_loader();

  const auto duration = run.settings().duration(shape_duration);
  std::vector<std::future<Tally>> readers;
  const auto appended = measure_appends(run, [&] {
    for (auto& load : loaders) {
      readers.push_back(std::async(std::launch::async, load_until, after(duration), std::move(load),
                                   Random(readers.size()), std::cref(expected), half));
    }
    return writers.drive(*store);
  });
  const Tally read = sum_of(std::move(readers));
  run.report_rate(read.events, duration, "read_");
  run.report_latencies(read.latencies, "read_");
  check_stored(*store, shape.events() + appended);
}

}  // namespace

void add_shape_workloads(Suite& suite) {
  const Settings& settings = suite.settings();
  const auto streams = settings.streams();
  const auto append = [&](std::string_view name, TrafficShape traffic, std::uint32_t writers = 0) {
    add_append_workload(suite, name,
                        {.traffic = traffic, .writers = writers, .duration = shape_duration});
  };

  const HistoryShape tiny{
      .streams = settings.count(10'000), .events_per_stream = 100, .payloads = PayloadSize::tiny};
  append("tiny_append", {.streams = streams, .event = {.size = PayloadSize::tiny}});
  add_read_workload(suite, "tiny_load", load_stream, tiny);
  add_read_workload(suite, "tiny_scan", scan, tiny);

  const HistoryShape huge{
      .streams = settings.count(80), .events_per_stream = 4, .payloads = PayloadSize::huge};
  append("huge_append", {.streams = streams, .event = {.size = PayloadSize::huge}}, 1);
  add_read_workload(suite, "huge_load", load_stream, huge);
  add_read_workload(suite, "huge_scan", scan, huge);

  const HistoryShape one_stream{.streams = 1, .events_per_stream = settings.count(1'000'000)};
  append("long_append", {.streams = 1});
  add_read_workload(suite, "long_load", load_stream, one_stream);
  add_read_workload(suite, "long_last", load_last, one_stream);

  add_read_workload(suite, "cold_load", cold_load, fixture_shape(settings));
  add_read_workload(suite, "cold_scan", cold_scan, fixture_shape(settings));

  const HistoryShape medium{.streams = settings.count(5'000), .events_per_stream = 100};
  HistoryShape ungrouped = medium;
  ungrouped.is_ungrouped = true;
  add_read_workload(suite, "ungrouped_load", load_stream, ungrouped);
  add_read_workload(suite, "ungrouped_scan", scan, ungrouped);
  add_read_workload(suite, "ungrouped_drain", relay_drain, ungrouped);
  add_read_workload(suite, "ungrouped_disk", disk, ungrouped, store_engines);

  append("chosen_ids", {.streams = streams, .event = {.has_chosen_id = true}});
  append("tagged", {.streams = streams, .event = {.is_tagged = true}});

  const auto beside_relays = [&](std::string_view name, std::uint32_t writers) {
    const AppendPlan plan{.traffic = {streams}, .writers = writers, .duration = shape_duration};
    suite.add_for_each(name, all_store_engines, [=](Run& run, const StoreEngine& engine) {
      many_relays(run, engine, plan);
    });
  };
  beside_relays("many_relays", 1);
  beside_relays("many_relays_async", 0);
  add_read_workload(suite, "readers_and_writers", readers_and_writers, medium);
}

}  // namespace stela::bench
