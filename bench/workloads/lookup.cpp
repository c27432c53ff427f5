#include <stop_token>

#include <stela/relay/replay.hpp>

#include "engines/observing_transport.hpp"
#include "engines/stela.hpp"
#include "harness/check.hpp"
#include "workloads/fixture.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

/// Looks something up once, and returns the time that counts.
using Lookup = Clock::duration (*)(const Store&, Random&);

Clock::duration first_event_of_replay(const Store& store, Random& random) {
  const Position picked = 1 + random.below(store.position().value);
  Time since;
  store.read_all({.from = picked, .limit = 1}, [&](const EventView& event) { since = event.time; })
      .value();

  std::stop_source stop;
  Clock::time_point arrived;
  bool is_right = false;
  const auto transport = observing_transport([&](std::span<const Message> batch) {
    if (stop.stop_requested()) return;
    arrived = Clock::now();
    // Events that were committed together share their time.
    is_right = batch.front().event.time == since && batch.front().event.position <= picked;
    stop.request_stop();
  });
  const auto started = Clock::now();
  replay(store, transport, {.since = since, .stop = stop.get_token()}).value();
  check(is_right, "a replay by time began at the wrong event");
  return arrived - started;
}

Clock::duration read_rare_events(const Store& store, const ReadAll& selection) {
  Digest digest;
  const auto started = Clock::now();
  store.read_all(selection, digest).value();
  const auto elapsed = Clock::now() - started;
  check_count("rare events", digest.events(), History::rare_events);
  return elapsed;
}

Clock::duration read_by_type(const Store& store, Random&) {
  return read_rare_events(store, {.types = {std::string(History::rare_type)}});
}

Clock::duration read_by_tag(const Store& store, Random&) {
  return read_rare_events(store, {.tags = {std::string(History::rare_tag)}});
}

/// Reports a lookup in a store of a tenth of the usual size, and then in the usual one.
void compare_sizes(Run& run, Lookup lookup) {
  const auto& settings = run.settings();
  const auto large = fixture_shape(settings);
  auto small = large;
  small.streams = (large.streams + 9) / 10;

  for (const auto& [shape, prefix] : {std::pair(small, "small_"), std::pair(large, "")}) {
    const Stela stela(fixture(settings, stela_engine, shape));
    Random random(0);
    lookup(stela.store(), random);

    Latencies latencies;
    std::uint64_t lookups = 0;
    const auto elapsed = run.repeat_for(Seconds(1), [&] {
      latencies.record(lookup(stela.store(), random));
      ++lookups;
    });
    run.report_rate(lookups, elapsed, prefix);
    run.report_latencies(latencies, prefix);
  }
}

}  // namespace

void add_lookup_workloads(Suite& suite) {
  const auto add = [&](std::string_view name, Lookup lookup) {
    suite.add(name, "stela", [=](Run& run) { compare_sizes(run, lookup); });
  };
  add("replay_by_time", first_event_of_replay);
  add("read_by_type", read_by_type);
  add("read_by_tag", read_by_tag);
}

}  // namespace stela::bench
