#include <thread>

#include <catch2/catch.hpp>

#include "faults/trials.hpp"
#include "faults/workload.hpp"

namespace stela::testing {
namespace {

/// The reader finds one event for each count of the row, and no fewer than had been logged.
void check_reading(const Store& reader, Position logged) {
  const Position position = reader.position();
  require(position >= logged, "the reader is at {}, and {} was logged", position.value,
          logged.value);
  const std::string count = reader.get(table, "count").value().value_or("0");
  require(count == std::to_string(position.value), "the row says {} at position {}", count,
          position.value);
  require(reader.verify()->events == position.value, "events are missing");
}

void read_beside_writer(const Trial& trial, int readings) {
  const std::string folder = trial.path("store");
  const Store store = Store::open(folder, small_store(OpenMode::create)).value();
  std::atomic<std::uint64_t> logged = 0;
  const std::jthread writer([&](const std::stop_token& stop) {
    std::mt19937_64 random(1);
    for (std::uint64_t count = 1; !stop.stop_requested(); ++count) {
      const bool defers = random() % 2 == 0;
      Commit commit;
      commit.put(table, "count", std::to_string(count));
      commit.append("stream", count - 1, {{.type = "Counted"}});
      store.commit(commit, defers ? Durability::deferred : Durability::buffered).value();
      if (!defers) logged = count;
    }
  });
  for (int reading = 0; reading < readings; ++reading) {
    trial.attempt(fmt::format("reading {}", reading), [&] {
      Position least = logged.load();
      const Store reader = Store::open(folder, small_store(OpenMode::read_only)).value();
      check_reading(reader, least);
      least = logged.load();
      reader.refresh().value();
      check_reading(reader, least);
    });
  }
  trial.count("readings", readings);
  trial.count("commits beside them", logged);
}

TEST_CASE("a reader opens beside a writer that never stops switching to deferred commits and back",
          "[reader]") {
  const int readings = Extent::from_environment().is_long ? 300 : 30;
  Trials trials;
  trials.run("a reader", [&](const Trial& trial) { read_beside_writer(trial, readings); });
  CHECK_THAT(trials.report(), Catch::Equals(""));
}

}  // namespace
}  // namespace stela::testing
