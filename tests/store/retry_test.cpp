#include <set>

#include "support/stores.hpp"

namespace stela::testing {
namespace {

using Catch::Contains;

Event with_id(std::string id, std::string data = "{}") {
  return {.type = "Happened", .data = std::move(data), .id = std::move(id)};
}

TEST_CASE("a repeated append returns the first result, whatever has changed around it") {
  const TempFolder folder;
  std::vector events{with_id("b"), event_with("no id"), with_id("a")};
  {
    const Store store = open_store(folder);
    store.append("other", Expect::any, event_with("")).value();
    CHECK_FALSE(store.append("s", Expect::no_stream, events)->repeated);
    store.append("s", 3, event_with("later")).value();
  }
  const Store store = open_store(folder);
  events[0].time = seconds_after_epoch(5);
  const Appended again =
      store.append("s", Expect::no_stream, events, {.context = {.principal = "ada"}}).value();
  CHECK(again.repeated);
  CHECK(again.version == 3);
  CHECK(again.position == 4);
  CHECK(store.position() == 5);
}

TEST_CASE("a repeated commit does not write its rows again") {
  const TempFolder folder;
  const Store store = open_store(folder);
  Commit commit;
  commit.append("a", 0, event_with("1"))
      .append("b", 0, {with_id("x"), with_id("y")})
      .put("t", "k", "first");
  store.commit(commit).value();
  store.commit(Commit().put("t", "k", "second")).value();

  const Committed again = store.commit(commit).value();
  CHECK(again.repeated);
  CHECK(again.versions == std::vector<Version>{1, 2});
  CHECK(store.get("t", "k").value() == "second");
}

TEST_CASE("an id that is reused for anything else is an error that writes nothing") {
  const TempFolder folder;
  const Store store = open_store(folder);
  store.append("s", Expect::any, with_id("m")).value();
  const auto refusal = [&](std::string_view stream, EventSpan events) {
    const auto refused = store.append(stream, Expect::any, events);
    CHECK(code_of(refused) == ErrorCode::id_reused);
    return message_of(refused);
  };
  CHECK_THAT(refusal("s", with_id("m", "[]")), Contains("other content"));
  CHECK_THAT(refusal("t", with_id("m")), Contains("another stream"));
  CHECK_THAT(refusal("s", {with_id("e"), with_id("e")}), Contains("two events"));
  CHECK_THAT(refusal("s", {with_id("m"), with_id("z")}), Contains("other events"));
  CHECK_THAT(refusal("s", {with_id("a"), with_id("m")}), Contains("other events"));
  CHECK_THAT(refusal("s", {with_id("m"), event_with("")}), Contains("other events"));
  CHECK(store.position() == 1);
  CHECK_FALSE(store.append("s", 1, {with_id("e"), with_id("z")})->repeated);
}

TEST_CASE("the id of a refused append stays free") {
  const TempFolder folder;
  const Store store = open_store(folder);
  CHECK(code_of(store.append("s", 7, with_id("x"))) == ErrorCode::conflict);
  CHECK_FALSE(store.append("s", 0, with_id("x", "[]"))->repeated);
}

TEST_CASE("an identity is a tenant, a source and an id") {
  const TempFolder folder;
  const Store store = open_store(folder, {.source = "/own"});
  Event event = with_id("x");
  store.append("s", Expect::any, event).value();
  CHECK_FALSE(store.append("s", Expect::any, event, {.context = {.tenant = "acme"}})->repeated);
  event.source = "/own";
  CHECK(store.append("s", Expect::any, event)->repeated);
  event.source = "/other";
  CHECK_FALSE(store.append("s", Expect::any, event)->repeated);

  CHECK(store.find("x").value()->position == 1);
  CHECK(store.find("x", {.tenant = "acme"}).value()->position == 2);
  CHECK(store.find("x", {.source = "/other"}).value()->position == 3);
  CHECK_FALSE(store.find("y").value());
}

TEST_CASE("repeats that are in flight together are stored once") {
  const TempFolder folder;
  const Store store = open_store(folder);
  constexpr int ids = 200;
  std::vector<Appended> results;
  for (int call = 0; call < 3 * ids; ++call) {
    store
        .append_async("s", Expect::any, with_id(std::to_string(call / 3)),
                      [&](Result<Appended> result) { results.push_back(result.value()); })
        .value();
  }
  store.close().value();
  REQUIRE(results.size() == 3 * ids);
  for (int call = 0; call < 3 * ids; ++call) {
    REQUIRE(results[call].version == call / 3 + 1);
    REQUIRE(results[call].repeated == (call % 3 != 0));
  }
}

TEST_CASE("generated ids are rising UUIDv7s that can be found, and repeated") {
  const TempFolder folder;
  std::int64_t microseconds = 1'700'000'000'000'000;
  const auto clock = [&] { return Time(std::chrono::microseconds(microseconds += 300)); };
  for (int session = 0; session < 2; ++session) {
    const Store store = open_store(folder, {.durability = Durability::buffered, .clock = clock});
    for (int append = 0; append < 100; ++append) {
      store.append("s", Expect::any, {event_with("1"), event_with("2")}).value();
    }
  }
  const Store store = open_store(folder);
  const auto events = events_of(store);
  Texts ids;
  for (const EventView& event : events) {
    ids.push_back(event.id.str());
    REQUIRE(store.find(ids.back()).value().value().position == event.position);
  }
  CHECK_THAT(ids[0], Catch::Matches("018bcfe5-6800-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"));
  CHECK(std::is_sorted(ids.begin(), ids.begin() + 200));
  CHECK(std::set(ids.begin(), ids.end()).size() == 400);
  CHECK(events_in(store, "s")[77].id == ids[77]);
  CHECK_FALSE(store.find(ids[5], {.tenant = "acme"}).value());
  CHECK_FALSE(store.find(ids[5].substr(0, 24) + "ffffffffffff").value());

  CHECK(store.append("s", Expect::any, with_id(ids[10], "1"))->repeated);
  CHECK(code_of(store.append("s", Expect::any, with_id(ids[10], "3"))) == ErrorCode::id_reused);
}

}  // namespace
}  // namespace stela::testing
