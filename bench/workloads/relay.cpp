#include <deque>
#include <thread>

#include <stela/relay/replay.hpp>

#include "engines/observing_transport.hpp"
#include "engines/stela.hpp"
#include "harness/check.hpp"
#include "harness/process.hpp"
#include "workloads/append.hpp"
#include "workloads/disturbed.hpp"
#include "workloads/fixture.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

/// Notes when each of one writer's appends was called.
class TimedStela : public Stela {
 public:
  using Stela::Stela;

  void append(const Append& append) override {
    calls.push_back(Clock::now());
    Stela::append(append);
  }

  std::deque<Clock::time_point> calls;
};

void publish_latency(Run& run) {
  const auto duration = run.settings().duration(append_duration);
  const auto append_to = [&](EventLog& log) {
    Traffic traffic({.streams = run.settings().streams()});
    return drive_blocking(log, {&traffic, 1}, duration);
  };
  run.report_latencies(append_to(*open_stela(run.path("alone"), Durability::durable)).latencies,
                       "append_");

  TimedStela stela(run.path("store"));
  std::deque<Clock::time_point> arrivals;
  const auto transport = observing_transport([&](std::span<const Message> batch) {
    arrivals.insert(arrivals.end(), batch.size(), Clock::now());
  });
  const auto relay = Relay::start(stela.store(), "latency", transport).value();
  const auto elapsed = run.time([&] { append_to(stela); });
  relay.drain().value();
  relay.stop().value();

  check_count("events published", arrivals.size(), stela.calls.size());
  Latencies latencies;
  for (std::size_t i = 0; i < arrivals.size(); ++i) latencies.record(arrivals[i] - stela.calls[i]);
  run.report_rate(arrivals.size(), elapsed);
  run.report_latencies(latencies);
  check_stored(stela, arrivals.size());
}

double async_peak(Run& run, const StoreEngine& engine) {
  Run trial(run.settings(), nullptr);
  Traffic traffic({.streams = run.settings().streams()});
  measure_async_appends(trial, *engine.open(trial.path("store"), Durability::durable), traffic);
  return trial.figures().at("items_per_second");
}

void steady_rate(Run& run, const StoreEngine& engine) {
  const auto rate = async_peak(run, engine) / 2;
  run.report("scheduled_per_second", rate);

  Traffic traffic({.streams = run.settings().streams()});
  const auto store = engine.open(run.path("store"), Durability::durable);
  store->start_relay();
  const auto duration = run.settings().duration(Seconds(60));
  const auto events =
      measure_appends(run, [&] { return drive_paced(*store, traffic, rate, duration); });
  check_count("events published", store->finish_relay(), events);
  check_stored(*store, events);
}

/// Sends the whole store to a transport, and returns how many events that was.
using Disturbance = std::uint64_t (*)(Stela&);

std::uint64_t replay_all(Stela& stela) {
  std::uint64_t sent = 0;
  replay(stela.store(), counting_transport(sent)).value();
  return sent;
}

std::uint64_t drain_backlog(Stela& stela) {
  stela.reset_relay();
  stela.start_relay();
  return stela.finish_relay();
}

void append_during(Run& run, Disturbance disturb) {
  Stela stela(copy_fixture(run, stela_engine));
  check_stored(stela, measure_disturbed(run, stela, fixture_shape(run.settings()),
                                        [&] { return disturb(stela); }));
}

void idle(Run& run) {
  Stela stela(run.path("store"));
  stela.start_relay();
  History history({.streams = 10, .events_per_stream = 100});
  const auto events = drive_async(stela, history, {}).events;
  std::this_thread::sleep_for(run.settings().duration(Seconds(3)));

  // Longer than the 10 s of RocksDB's shortest periodic task.
  const auto duration = run.settings().duration(Seconds(12));
  const auto before = context_switches_of_other_threads();
  std::this_thread::sleep_for(duration);
  const auto later = context_switches_of_other_threads();
  // The sum falls if a thread ended, for which it woke.
  run.report("wakeups", static_cast<double>(later >= before ? later - before : 1));
  run.report("idle_seconds", duration.count());
  check_count("events published", stela.finish_relay(), events);
}

}  // namespace

void add_relay_workloads(Suite& suite) {
  suite.add("publish_latency", "stela", publish_latency);
  suite.add_for_each("steady_rate", store_engines, steady_rate);
  suite.add("during_replay", "stela", [](Run& run) { append_during(run, replay_all); });
  suite.add("during_drain", "stela", [](Run& run) { append_during(run, drain_backlog); });
  suite.add("idle", "stela", idle, Process::own);
}

}  // namespace stela::bench
