#include "harness/check.hpp"
#include "workloads/append.hpp"
#include "workloads/fixture.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

constexpr Seconds read_duration{3};

std::unique_ptr<EventStore> open_fixture(const Run& run, const StoreEngine& engine) {
  const auto& settings = run.settings();
  return engine.open(fixture(settings, engine, fixture_shape(settings)), Durability::durable);
}

/// Repeats `read`, which returns how many events it saw.
template <class Read>
void measure_reads(Run& run, Read read) {
  std::uint64_t events = 0;
  const auto elapsed = run.repeat_for(read_duration, [&] { events += read(); });
  run.report_rate(events, elapsed);
}

void load_stream(Run& run, const StoreEngine& engine) {
  const auto shape = fixture_shape(run.settings());
  const ExpectedDigests expected(shape);
  const auto store = open_fixture(run, engine);
  const auto load = [&](StreamNumber stream) {
    Digest digest;
    store->load(stream_name(stream), digest);
    check(digest == expected.by_stream[stream], "a stream differs from what was appended");
    return digest.events();
  };

  for (StreamNumber stream = 0; stream < shape.streams; ++stream) load(stream);
  Random random(0);
  measure_reads(run, [&] { return load(random.below(shape.streams)); });
}

void scan(Run& run, const StoreEngine& engine) {
  const ExpectedDigests expected(fixture_shape(run.settings()));
  const auto store = open_fixture(run, engine);
  const auto scan_all = [&] {
    Digest digest;
    store->scan(digest);
    check(digest == expected.all, "a scan differs from what was appended");
    return digest.events();
  };

  scan_all();
  measure_reads(run, scan_all);
}

void relay_drain(Run& run, const StoreEngine& engine) {
  const auto store = open_fixture(run, engine);
  Digest warm_up;
  store->scan(warm_up);
  const auto backlog = fixture_shape(run.settings()).events();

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

void disk(Run& run, const StoreEngine& engine) {
  const auto folder = copy_fixture(run, engine);
  const auto events = fixture_shape(run.settings()).events();
  const auto bytes_per_event = [&] {
    return static_cast<double>(folder_bytes(folder)) / static_cast<double>(events);
  };

  run.report("uncompacted_bytes_per_event", bytes_per_event());
  run.time([&] { engine.open(folder, Durability::durable)->compact(); });
  run.report("bytes_per_event", bytes_per_event());
  check_stored(*engine.open(folder, Durability::durable), events);
}

}  // namespace

void add_read_workloads(Suite& suite) {
  suite.add_for_each("load_stream", store_engines, load_stream);
  suite.add_for_each("scan", store_engines, scan);
  suite.add_for_each("relay_drain", store_engines, relay_drain);
  suite.add_for_each("disk", store_engines, disk);
}

}  // namespace stela::bench
