#include "workloads/read.hpp"

#include "harness/check.hpp"
#include "workloads/append.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

constexpr Seconds read_duration{3};

std::unique_ptr<EventStore> open_fixture(const Run& run, const StoreEngine& engine,
                                         HistoryShape shape) {
  return engine.open(fixture(run.settings(), engine, shape), Durability::durable);
}

/// Repeats `read`, which returns how many events it saw.
template <class Read>
void measure_reads(Run& run, Read read) {
  std::uint64_t events = 0;
  const auto elapsed = run.repeat_for(read_duration, [&] { events += read(); });
  run.report_rate(events, elapsed);
}

}  // namespace

std::uint64_t checked_load(const Loader& load, StreamNumber stream,
                           const ExpectedDigests& expected) {
  Digest digest;
  load(stream_name(stream), digest);
  check(digest == expected.by_stream[stream], "a stream differs from what was appended");
  return digest.events();
}

std::uint64_t checked_scan(EventStore& store, const ExpectedDigests& expected) {
  Digest digest;
  store.scan(digest);
  check(digest == expected.all, "a scan differs from what was appended");
  return digest.events();
}

void measure_loads(Run& run, const Loader& load, const ExpectedDigests& expected) {
  const auto streams = expected.by_stream.size();
  for (StreamNumber stream = 0; stream < streams; ++stream) checked_load(load, stream, expected);
  Random random(0);
  measure_reads(run, [&] { return checked_load(load, random.below(streams), expected); });
}

void load_stream(Run& run, const StoreEngine& engine, HistoryShape shape) {
  const auto store = open_fixture(run, engine, shape);
  measure_loads(run, std::bind_front(&EventStore::load, store.get()), ExpectedDigests(shape));
}

void load_last(Run& run, const StoreEngine& engine, HistoryShape shape) {
  const ExpectedDigests expected(shape);
  const auto store = open_fixture(run, engine, shape);
  const auto stream = stream_name(0);
  measure_reads(run, [&] {
    Digest digest;
    store->load_last(stream, digest);
    check(digest == expected.last_event, "the last event differs from what was appended");
    return digest.events();
  });
}

void scan(Run& run, const StoreEngine& engine, HistoryShape shape) {
  const ExpectedDigests expected(shape);
  const auto store = open_fixture(run, engine, shape);
  checked_scan(*store, expected);
  measure_reads(run, [&] { return checked_scan(*store, expected); });
}

void relay_drain(Run& run, const StoreEngine& engine, HistoryShape shape) {
  const auto store = open_fixture(run, engine, shape);
  Digest warm_up;
  store->scan(warm_up);
  const auto backlog = shape.events();

  std::uint64_t events = 0;
  Seconds elapsed{};
  do {
    store->reset_relay();
    elapsed += run.time([&] {
      store->start_relay();
      check_count("events published", store->finish_relay(), backlog);
    });
    events += backlog;
  } while (elapsed < run.settings().duration(read_duration) / 2);
  run.report_rate(events, elapsed);
}

void disk(Run& run, const StoreEngine& engine, HistoryShape shape) {
  const auto folder = copy_fixture(run, fixture(run.settings(), engine, shape));
  const auto events = shape.events();
  const auto bytes_per_event = [&] {
    return static_cast<double>(folder_bytes(folder)) / static_cast<double>(events);
  };

  run.report("uncompacted_bytes_per_event", bytes_per_event());
  run.time([&] { engine.open(folder, Durability::durable)->compact(); });
  run.report("bytes_per_event", bytes_per_event());
  check_stored(*engine.open(folder, Durability::durable), events);
}

void add_read_workload(Suite& suite, std::string_view name, ReadWorkload workload,
                       HistoryShape shape, std::span<const StoreEngine> engines) {
  suite.add_for_each(name, engines,
                     [=](Run& run, const StoreEngine& engine) { workload(run, engine, shape); });
}

void add_read_workloads(Suite& suite) {
  const auto shape = fixture_shape(suite.settings());
  add_read_workload(suite, "load_stream", load_stream, shape);
  add_read_workload(suite, "scan", scan, shape);
  add_read_workload(suite, "relay_drain", relay_drain, shape);
  add_read_workload(suite, "disk", disk, shape, store_engines);
}

}  // namespace stela::bench
