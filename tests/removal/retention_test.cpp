#include <atomic>

#include <stela/relay/replay.hpp>
#include <stela/removal/removal.hpp>

#include "relay/fixture.hpp"
#include "removal/files.hpp"
#include "support/bank.hpp"

using namespace stela;
using namespace stela::testing;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

Positions positions_of(const std::vector<RecordedEvent>& events) {
  Positions positions;
  for (const EventView& event : events) positions.push_back(event.position);
  return positions;
}

const Truncation everything{.all_streams = true, .committed_before = Time::max()};
const auto ignore = [](const EventView&) {};

}  // namespace

TEST_CASE_METHOD(RelayFixture, "a closed stream takes no appends, also after a restart") {
  append("ab");
  close_stream(store, "a").value();
  CHECK(code_of(close_stream(store, "c")) == ErrorCode::not_found);
  for (int session = 0; session < 2; ++session, reopen()) {
    CHECK(code_of(store.append("a", Expect::any, event_with("1"))) == ErrorCode::stream_closed);
    CHECK(store.commit(Commit().append("a", 1, {}).append("b", Expect::any, event_with("1"))));
    CHECK(events_in(store, "a").size() == 1);
  }
  CHECK(erase(store, {.streams = {"a"}})->streams == 1);
  CHECK(code_of(store.append("a", 2, event_with("1"))) == ErrorCode::stream_closed);
  reopen_stream(store, "a").value();
  CHECK(store.append("a", 2, event_with("1"))->version == 3);
}

TEST_CASE_METHOD(RelayFixture, "reading what has been removed says so") {
  append("aabab");
  CHECK(truncate(store, {.stream = "a", .before_version = 4}, {.dry_run = true})->events == 3);
  CHECK(truncate(store, {.stream = "a", .before_version = 4})->events == 3);
  for (const OpenMode mode : {OpenMode::existing, OpenMode::read_only}) {
    reopen({.mode = mode});
    CHECK(first_position(store) == 3);
    CHECK(store.version("a").value() == 3);
    CHECK_THAT(message_of(store.read("a", ignore)), Contains("removed") && Contains("version 3"));
    CHECK(store.read("a", {.skip_removed = true}, ignore).value() == 3);
    CHECK_THAT(message_of(store.read_all({.from = 2}, ignore)), Contains("up to position 2"));
    CHECK(positions_of(events_of(store)) == Positions{3, 5});
    CHECK(store.read_all({.from = 3, .to = 4}, ignore).value() == 4);
    CHECK(code_of(replay(store, memory, {.from = 1})) == ErrorCode::removed);
    CHECK(code_of(replay(store, memory, {.from = 1, .stream = "a"})) == ErrorCode::removed);
    CHECK(replay(store, memory, {.dry_run = true})->delivered == 2);
    CHECK(store.verify()->events == 2);
  }
  reopen();
  CHECK(code_of(Relay::start(store, "old", memory, {.start = Position(1)})) == ErrorCode::removed);
  CHECK(drain(start()).undelivered() == 0);
  CHECK(transport->accepted() == Positions{3, 5});
  CHECK(store.append("a", 3, event_with("4"))->position == 6);
}

TEST_CASE("a read with a limit goes on past removed events") {
  const std::size_t removed = GENERATE(1, 100);
  const Store store = Store::in_memory().value();
  store.append("kept", Expect::any, event_with("first")).value();
  store.append("gone", Expect::any, std::vector(removed, event_with(""))).value();
  store.append("kept", Expect::any, event_with("last")).value();
  REQUIRE(delete_stream(store, "gone").value().events == removed);
  CHECK(payloads(events_of(store, {.from = 2, .limit = 1, .skip_removed = true})) == Texts{"last"});
}

TEST_CASE_METHOD(RelayFixture, "retention keeps what a stopped relay has yet to publish") {
  append("aabab");
  transport->reject(2);
  REQUIRE(drain(start()).dead == 1);
  append("b");

  const Truncated first = truncate(store, everything).value();
  CHECK(std::tuple(first.events, first.kept) == std::tuple(3, 3));
  CHECK_THAT(first.needed_by, Contains("billing"));
  CHECK(delete_stream(store, "a")->kept == 2);
  CHECK(positions_of(events_of(store)) == Positions{2, 4, 6});

  transport->answer_with({});
  const Relay relay = start();
  relay.redrive_all().value();
  drain(relay);
  CHECK(transport->accepted().size() == 6);
  CHECK(truncate(store, everything)->events == 3);
  CHECK(first_position(store) == 7);
  for (const char* table : {"stela.passed", "stela.settled"}) {
    store.scan(table, {}, [&](auto, auto) { FAIL(table); }).value();
  }
}

TEST_CASE_METHOD(RelayFixture, "a relay that starts during a truncation misses nothing after it") {
  for (int commit = 0; commit < 5; ++commit) append(std::string(1000, 'a'));
  const auto start_midway = [&](std::string_view, double fraction) {
    if (fraction > 0.3 && Outbox::names(store)->empty()) {
      transport->answer_with([](auto&&...) { return Outcome::unavailable("down"); });
      start().stop().value();
    }
  };
  const Truncated truncated = truncate(store, everything, {.progress = start_midway}).value();
  CHECK(truncated.events == 2047);
  CHECK(truncated.kept == 5000 - 2047);
  transport->answer_with({});
  drain(start());
  CHECK(transport->accepted().size() == truncated.kept);
}

TEST_CASE("an aggregate outlives its truncated events only in a snapshot") {
  const Store store = memory_store();
  const Repository<Account> accounts(store, {.snapshot_every = 2});
  for (int deposit = 0; deposit < 3; ++deposit) accounts.execute("1", Deposit{1}).value();
  truncate(store, {.stream = "account-1", .before_version = 3}).value();
  CHECK(Repository<Account>(store, {.snapshot_every = 2}).load("1").value()->cents == 3);
  CHECK(code_of(Repository<Account>(store, {.snapshot_every = 0}).load("1")) == ErrorCode::removed);
  truncate(store, {.stream = "account-1", .before_version = 4}).value();
  CHECK(code_of(Repository<Account>(store, {.snapshot_every = 2}).load("1")) == ErrorCode::removed);

  REQUIRE(accounts.load("1").value()->cents == 3);
  delete_stream(store, "account-1").value();
  CHECK(code_of(accounts.load("1")) == ErrorCode::removed);
}

TEST_CASE_METHOD(RelayFixture, "a store used as an outbox gives its disk back by itself") {
  std::atomic<Time> now = seconds_after_epoch(1000);
  reopen({.memory_budget = small_budget,
          .retention = {.max_age = 10s, .prefixes = {"out-"}},
          .clock = [&] { return now.load(); }});
  const Relay relay = start();
  store.append("kept", Expect::any, event_with("1")).value();
  for (int index = 0; index < 10'000; ++index) {
    const Event event{.type = "Sent", .data = noise(1000, index), .id = std::to_string(index)};
    store
        .append("out-" + std::to_string(index % 100), Expect::any, event,
                {.durability = Durability::buffered})
        .value();
  }
  now = now.load() + 6s;
  store.append("out-1", Expect::any, event_with("young")).value();
  drain(relay);
  CHECK(events_of(store).size() == 10'002);

  now = now.load() + 6s;
  const auto table_bytes = [&] {
    std::error_code deleted;
    std::uintmax_t bytes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder / "db")) {
      if (entry.path().extension() == ".sst")
        bytes += std::min<std::uintmax_t>(entry.file_size(deleted), 1 << 30);
    }
    return bytes;
  };
  wait_until([&] { return table_bytes() < 100'000; });
  CHECK(payloads(events_of(store)) == Texts{"1", "young"});
  CHECK(store.version("out-2").value() == 100);
  CHECK(store.verify()->streams == 101);
  store.close().value();
}
