#include <stela/relay/replay.hpp>

#include "relay/fixture.hpp"

namespace stela::testing {
namespace {

struct ReplayFixture : RelayFixture {
  Positions replayed(const ReplayOptions& options) const {
    const Replayed report = replay(store, memory, options).value();
    Positions positions = positions_in(*memory);
    CHECK(report.finished);
    CHECK(report.delivered == positions.size());
    return positions;
  }
};

TEST_CASE_METHOD(ReplayFixture, "a replay by time is exact, even if times are out of order") {
  for (const int seconds : {10, 20, 20, 30}) append_at(seconds);
  CHECK(replayed({.since = seconds_after_epoch(20)}) == Positions{2, 3, 4});
  append_at(15);
  CHECK(replayed({.until = seconds_after_epoch(20)}) == Positions{1, 5});
  CHECK(replayed({.since = seconds_after_epoch(31)}).empty());
}

TEST_CASE_METHOD(ReplayFixture, "a replay selects by position, stream, type and tenant") {
  CHECK(replayed({}).empty());
  append("abab");
  store.append("a", Expect::any, {{.type = "Rare"}}, {.context = {.tenant = "north"}}).value();
  CHECK(replayed({.from = 2, .to = 3}) == Positions{2, 3});
  CHECK(replayed({.from = 99}).empty());
  CHECK(replayed({.stream = "a"}) == Positions{1, 3});
  CHECK(replayed({.from = 3, .stream = "b"}) == Positions{4});
  CHECK(replayed({.stream = "a", .tenant = "north"}) == Positions{5});
  CHECK(replayed({.types = {"Rare"}}) == Positions{5});
  CHECK(replayed({.tenant = ""}) == Positions{1, 2, 3, 4});
  CHECK(replay(store, nullptr, {.stream = "b", .dry_run = true})->delivered == 2);

  append(std::string(2500, 'b'));
  CHECK(replayed({.stream = "b"}).size() == 2502);
}

TEST_CASE_METHOD(ReplayFixture, "a replay ends where the store did, and leaves relays alone") {
  append("ab");
  const Relay live = Relay::start(store, "live", memory).value();
  transport->answer_with([&](auto&, auto&) {
    append("c");
    return Outcome::accepted();
  });
  CHECK(replay(store, transport)->position == 2);
  CHECK(transport->accepted() == Positions{1, 2});
  drain(live);
  CHECK(positions_in(*memory) == Positions{1, 2, 3, 4});
  CHECK(Outbox::names(store)->size() == 1);

  const Store reader = Store::open(folder / "db", {.mode = OpenMode::read_only}).value();
  CHECK(replay(reader, memory)->delivered == 4);
}

TEST_CASE_METHOD(ReplayFixture, "a replay reports what it could not deliver") {
  append("ababa");
  transport->reject(3);
  const Replayed report = replay(store, transport).value();
  CHECK(report.delivered == 3);
  CHECK(report.undelivered == 2);
  REQUIRE(report.failures.size() == 1);
  CHECK(report.failures[0].position == 3);
  CHECK(report.failures[0].error == "poison");
}

TEST_CASE_METHOD(ReplayFixture, "a replay can be cancelled in an outage") {
  append("ab");
  std::stop_source cancel;
  transport->answer_with([&](auto&, auto&) {
    cancel.request_stop();
    return Outcome::unavailable("down");
  });
  const Replayed report = replay(store, transport, {.stop = cancel.get_token()}).value();
  CHECK(!report.finished);
  CHECK(report.delivered == 0);
}

}  // namespace
}  // namespace stela::testing
