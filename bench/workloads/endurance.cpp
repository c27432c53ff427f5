#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "brokers/broker.hpp"
#include "engines/observing_transport.hpp"
#include "engines/stela.hpp"
#include "harness/check.hpp"
#include "harness/process.hpp"
#include "workloads/append.hpp"
#include "workloads/workloads.hpp"

// What a store uses up over a long time, and with much that it cannot deliver.
namespace stela::bench {
namespace {

double in_mib(std::uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

/// The most that was in use during some time.
struct Usage {
  std::uint64_t resident = 0;
  /// Apart from those of table files, which follow the store's size up to a limit.
  std::uint64_t descriptors = 0;
  std::uint64_t table_descriptors = 0;
  std::uint64_t log_bytes = 0;

  void sample(const Path& store) {
    namespace fs = std::filesystem;
    resident = std::max(resident, resident_bytes());
    std::uint64_t tables = 0;
    std::uint64_t others = 0;
    for (const auto& descriptor : fs::directory_iterator("/proc/self/fd")) {
      std::error_code closed;
      const std::string file = fs::read_symlink(descriptor, closed);
      if (!closed) ++(file.find(".sst") != std::string::npos ? tables : others);
    }
    descriptors = std::max(descriptors, others);
    table_descriptors = std::max(table_descriptors, tables);
    std::uint64_t logs = 0;
    for (const auto& file : fs::directory_iterator(store)) {
      std::error_code deleted;
      const std::uint64_t bytes = file.file_size(deleted);
      const Path kind = file.path().extension();
      if (!deleted && (kind == ".log" || kind == ".spare")) logs += bytes;
    }
    log_bytes = std::max(log_bytes, logs);
  }

  void report(Run& run, const std::string& prefix) const {
    run.report(prefix + "resident_mib", in_mib(resident));
    run.report(prefix + "descriptors", static_cast<double>(descriptors));
    run.report(prefix + "table_descriptors", static_cast<double>(table_descriptors));
    run.report(prefix + "log_mib", in_mib(log_bytes));
  }
};

/// Loads streams at random and reads the newest events, and notes each quarter's usage.
std::array<Usage, 4> read_and_watch(Run& run, Stela& stela, Seconds duration) {
  std::array<Usage, 4> quarters;
  std::uint32_t turn = 0;
  for (Usage& usage : quarters) {
    const auto end = after(duration / quarters.size());
    do {
      Digest digest;
      for (int load = 0; load < 10; ++load) {
        stela.load(stream_name(++turn * 7919 % run.settings().streams()), digest);
      }
      const ReadAll newest{.direction = Direction::backward, .limit = 100};
      stela.store().read_all(newest, [](const EventView&) {}).value();
      usage.sample(run.path("store"));
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    } while (Clock::now() < end);
  }
  return quarters;
}

[[maybe_unused]] void endurance(Run& run, const BrokerKind& kind) {
  constexpr double commits_per_second = 2'000;
  const Seconds duration = run.settings().duration(Seconds(30));
  const Seconds cycle = std::min(duration / 2, Seconds(60));
  const auto broker = kind.start();
  broker->new_topic();
  Stela stela(run.path("store"));
  const Relay relay = Relay::start(stela.store(), "broker", broker->transport()).value();

  const std::uint32_t streams = run.settings().streams();
  const auto write = [&](StreamNumber first) {
    Traffic traffic({.streams = streams / 2, .first_stream = first});
    return drive_paced(stela, traffic, commits_per_second / 2, duration).events;
  };
  std::array writers{std::async(std::launch::async, write, 0),
                     std::async(std::launch::async, write, streams / 2)};
  auto reader =
      std::async(std::launch::async, [&] { return read_and_watch(run, stela, duration); });
  int outages = 0;
  for (; reader.wait_for(cycle * 2 / 3) != std::future_status::ready; ++outages) {
    broker->interrupt(cycle / 3);
  }

  const std::uint64_t events = writers[0].get() + writers[1].get();
  const std::array<Usage, 4> quarters = reader.get();
  // In the first quarter the caches fill.
  quarters[1].report(run, "early_");
  quarters[3].report(run, "");
  run.report("outages", outages);
  check_count("events undelivered", relay.drain().value().undelivered(), 0);
  run.report("events", static_cast<double>(events));
  run.report("messages_at_broker", static_cast<double>(broker->messages_taken()));
  relay.stop().value();
  check_stored(stela, events);
}

void backlog(Run& run) {
  const HistoryShape shape{
      .streams = run.settings().streams(), .events_per_stream = 500, .events_per_commit = 25};
  History history(shape);
  const auto harness_bytes = resident_bytes();
  Stela stela(run.path("store"));
  std::atomic<bool> is_up = false;
  std::uint64_t accepted = 0;
  const auto judge = [&](const EventView&) {
    if (!is_up) return Outcome::unavailable("down");
    ++accepted;
    return Outcome::accepted();
  };
  const Relay relay = Relay::start(stela.store(), "late", std::make_shared<Judging>(judge),
                                   {.retry = {.max_probe_delay = std::chrono::milliseconds(100)}})
                          .value();
  drive_async(stela, history, {});
  check_count("events pending", relay.status().value().pending, shape.events());
  is_up = true;
  const Seconds draining = run.time([&] { relay.drain().value(); });
  check_count("events published", accepted, shape.events());
  run.report_rate(accepted, draining);
  run.report("resident_mib", in_mib(peak_resident_bytes() - harness_bytes));
}

void held(Run& run) {
  const std::uint32_t poisoned = run.settings().count(1'000);
  constexpr std::uint32_t held_in_each = 1'000;
  std::set<std::string, std::less<>> poison;
  for (StreamNumber stream = 0; stream < poisoned; ++stream) poison.insert(stream_name(stream));
  History history({.streams = 2 * poisoned, .events_per_stream = held_in_each + 1});
  Traffic others({.streams = run.settings().streams(), .first_stream = 2 * poisoned});
  const auto harness_bytes = resident_bytes();
  Stela stela(run.path("store"));
  drive_async(stela, history, {});
  std::atomic<bool> is_mended = false;
  const auto judge = [&](const EventView& event) {
    const bool fails = event.version == 1 && !is_mended && poison.contains(event.stream);
    return fails ? Outcome::unsendable("poison") : Outcome::accepted();
  };
  const Relay relay = Relay::start(stela.store(), "held", std::make_shared<Judging>(judge)).value();
  check_count("events held", relay.drain().value().held, std::uint64_t{poisoned} * held_in_each);

  const auto publish_others = [&](const std::string& prefix) {
    wait_until_idle(run.settings().duration(Seconds(1.5)));
    std::uint64_t events = 0;
    const Seconds elapsed = run.time([&] {
      events = drive_async(stela, others, {.duration = run.settings().duration(Seconds(3))}).events;
      relay.drain().value();
    });
    run.report_rate(events, elapsed, prefix);
  };
  publish_others("");
  is_mended = true;
  relay.redrive_all().value();
  check_count("events undelivered", relay.drain().value().undelivered(), 0);
  publish_others("unheld_");
  run.report("resident_mib", in_mib(peak_resident_bytes() - harness_bytes));
}

}  // namespace

void add_endurance_workloads(Suite& suite) {
#ifdef STELA_WITH_NATS
  suite.add("endurance", "stela", [](Run& run) { endurance(run, nats_broker()); }, Process::own);
#endif
  suite.add("backlog", "stela", backlog, Process::own);
  suite.add("held", "stela", held, Process::own);
}

}  // namespace stela::bench
