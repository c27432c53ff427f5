#include <array>
#include <atomic>
#include <future>
#include <semaphore>
#include <thread>

#include "store/ledger.hpp"
#include "support/simulated_disk.hpp"

namespace stela::testing {
namespace {

using Call = SimulatedDisk::Call;

struct Fixture {
  TempFolder folder;
  std::shared_ptr<SimulatedDisk> disk = std::make_shared<SimulatedDisk>(folder.path());

  Texts after_power_loss() const {
    const TempFolder copy;
    disk->copy_after_power_loss(copy.path());
    return payloads(events_of(open_store(copy)));
  }
};

TEST_CASE_METHOD(Fixture, "a durable commit survives power loss, and a buffered one once synced") {
  const Store store = disk->open_store().value();
  store.append("a", Expect::any, event_with("durable")).value();
  CHECK(after_power_loss() == Texts{"durable"});

  store.append("a", Expect::any, event_with("buffered"), {.durability = Durability::buffered})
      .value();
  CHECK(after_power_loss() == Texts{"durable"});
  CHECK(store.sync().value() == 2);
  CHECK(after_power_loss() == Texts{"durable", "buffered"});
}

TEST_CASE_METHOD(Fixture, "deferred commits are stored before any later commit of another kind") {
  const Store store = disk->open_store({.durability = Durability::deferred}).value();
  store.append("a", Expect::any, event_with("1")).value();
  CHECK(after_power_loss().empty());
  CHECK(store.sync().value() == 1);
  CHECK(after_power_loss() == Texts{"1"});

  store.append("a", Expect::any, event_with("2")).value();
  store.append("a", Expect::any, event_with("3"), {.durability = Durability::buffered}).value();
  CHECK(payloads(events_of(open_store(folder, {.mode = OpenMode::read_only}))) ==
        Texts{"1", "2", "3"});
}

TEST_CASE_METHOD(Fixture, "a durable repeat of a buffered append makes it durable") {
  const Store store = disk->open_store().value();
  const Event event{.type = "T", .data = "1", .id = "once"};
  store.append("a", Expect::any, event, {.durability = Durability::buffered}).value();
  CHECK(store.append("a", Expect::any, event)->repeated);
  CHECK(after_power_loss() == Texts{"1"});
}

TEST_CASE_METHOD(Fixture, "a buffered repeat of a deferred append stores it") {
  const Store store = disk->open_store({.durability = Durability::buffered}).value();
  const Event event{.type = "T", .data = "1", .id = "once"};
  store.append("a", Expect::any, event, {.durability = Durability::deferred}).value();
  CHECK(store.append("a", Expect::any, event)->repeated);
  CHECK(open_store(folder, {.mode = OpenMode::read_only}).position() == 1);
}

TEST_CASE_METHOD(Fixture, "closing makes buffered commits durable") {
  const Store store = disk->open_store({.durability = Durability::buffered}).value();
  store.append("a", Expect::any, event_with("1")).value();
  store.close(std::chrono::steady_clock::now()).value();
  CHECK(after_power_loss() == Texts{"1"});
}

TEST_CASE_METHOD(Fixture, "power loss under load keeps every durable commit, and no partial one") {
  const Durability durability =
      GENERATE(Durability::durable, Durability::buffered, Durability::deferred);
  constexpr int writers = 3;
  constexpr int rounds = 25;
  constexpr std::uint64_t commits_per_round = 40;
  const Store store =
      disk->open_store({.durability = durability, .memory_budget = small_budget}).value();
  std::mt19937_64 random(7);
  std::array<std::atomic<std::uint64_t>, writers> acknowledged{};

  for (int round = 1; round <= rounds; ++round) {
    std::vector<std::jthread> threads;
    threads.reserve(writers);
    for (int writer = 0; writer < writers; ++writer) {
      threads.emplace_back([&, writer] {
        for (auto& done = acknowledged[writer]; done < round * commits_per_round; ++done) {
          store.commit(ledger::commit(writer, done + 1)).value();
        }
      });
    }
    const std::uint64_t events_per_round = 2 * commits_per_round * writers;
    store.wait_for(round * events_per_round - random() % events_per_round, patiently()).value();
    const std::array<std::uint64_t, writers> promised{acknowledged[0], acknowledged[1],
                                                      acknowledged[2]};
    const bool all_synced = durability == Durability::durable || round % 5 == 0;
    const Position seen = all_synced ? store.sync().value() : 0;
    const TempFolder copy;
    disk->copy_after_power_loss(copy.path(), &random);
    threads.clear();

    CAPTURE(round);
    const Position followed = open_store(copy, {.mode = OpenMode::read_only}).position();
    const Store recovered = open_store(copy, {.mode = OpenMode::existing});
    CHECK(recovered.position() >= seen);
    CHECK(recovered.position() == followed);
    for (int writer = 0; writer < writers; ++writer) {
      CHECK(ledger::checked_commits(recovered, writer) >= (all_synced ? promised[writer] : 0));
    }
    REQUIRE(recovered.verify());
  }
  CHECK((disk->reused_logs() > 0 || durability == Durability::deferred));
}

TEST_CASE_METHOD(Fixture, "power loss during creation leaves a folder that can become a store") {
  int interruptions = 0;
  std::mt19937_64 random(3);
  disk->set_log_hook([&](Call) {
    const TempFolder copy;
    disk->copy_after_power_loss(copy.path(), &random);
    CHECK(open_store(copy).append("a", Expect::no_stream, event_with("1")));
    ++interruptions;
    return true;
  });
  const Store store = disk->open_store().value();
  disk->set_log_hook(nullptr);
  CHECK(interruptions >= 2);
}

TEST_CASE_METHOD(Fixture, "nothing reveals a commit while its sync is stalled") {
  const bool with_row = GENERATE(false, true);
  const Store store = disk->open_store().value();
  for (int version = 0; version < 3; ++version) store.append("a", version, event_with("")).value();

  std::binary_semaphore stalled(0);
  std::binary_semaphore resumed(0);
  disk->set_log_hook([&](Call call) {
    if (call != Call::sync) return true;
    disk->set_log_hook(nullptr);
    stalled.release();
    resumed.acquire();
    return true;
  });
  Commit fourth;
  fourth.append("a", 3, {{.type = "Rare", .id = "fourth", .tags = {"tag"}}})
      .append("new", 0, event_with(""));
  if (with_row) fourth.put("table", "key", "value");
  auto slow = std::async(std::launch::async, [&] { return store.commit(fourth); });
  stalled.acquire();

  std::atomic<int> completed = 0;
  const auto count = [&](const Result<Appended>&) { ++completed; };
  CHECK(store.append_async("a", 3, event_with("conflicts"), count));
  CHECK(store.append_async("b", 0, event_with(""), count, {.durability = Durability::buffered}));

  CHECK(store.sync().value() == 3);
  CHECK(events_of(store).size() == 3);
  CHECK(events_of(store, {.tags = {"tag"}}).empty());
  CHECK(events_in(store, "a").size() == 3);
  CHECK(events_in(store, "a", {.direction = Direction::backward}).size() == 3);
  CHECK(store.version("a").value() == 3);
  CHECK_FALSE(store.find("fourth").value());
  CHECK_FALSE(store.get("table", "key").value());
  Texts listed;
  CHECK(store.streams([&](const StreamView& info) {
    listed.push_back(std::string(info.name) + std::to_string(info.version.value));
  }));
  CHECK(listed == Texts{"a3"});
  CHECK(store.verify());
  CHECK(completed == 0);

  resumed.release();
  CHECK(slow.get()->position == 5);
  store.close().value();
  CHECK(completed == 2);
}

TEST_CASE_METHOD(Fixture, "after a failed write or sync the store takes no writes until reopened") {
  const Call failing = GENERATE(Call::write, Call::sync);
  {
    const Store store = disk->open_store().value();
    store.append("a", 0, event_with("1")).value();
    disk->set_log_hook([&](Call call) { return call != failing; });
    CHECK(code_of(store.append("a", 1, event_with("2"))) == ErrorCode::outcome_unknown);
    disk->set_log_hook(nullptr);
    const auto refused = store.append("b", 0, event_with("x"));
    CHECK(code_of(refused) == ErrorCode::write_failed);
    CHECK_THAT(message_of(refused), Catch::Contains("injected"));
    CHECK(payloads(events_of(store)) == Texts{"1"});
    CHECK_FALSE(store.close());
  }
  const Store store = open_store(folder);
  CHECK(events_in(store, "a").at(0).data == "1");
  CHECK(store.append("b", 0, event_with("x")));
  CHECK(store.verify());
}

}  // namespace
}  // namespace stela::testing
