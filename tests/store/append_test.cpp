#include <atomic>
#include <thread>

#include "base/event_content.hpp"
#include "support/stores.hpp"

namespace stela::testing {
namespace {

using Catch::Contains;

TEST_CASE("appends get consecutive versions and positions, and survive reopening") {
  const TempFolder folder;
  {
    const Store store = open_store(folder);
    CHECK(store.append("a", Expect::no_stream, {event_with("1"), event_with("2")})->version == 2);
    const Appended other = store.append("b", Expect::any, event_with("3")).value();
    CHECK(other.version == 1);
    CHECK(other.position == 3);
  }
  const Store store = open_store(folder);
  CHECK(store.append("a", 2, {{.type = "Happened", .data = "4"}})->position == 4);
  CHECK(payloads(events_in(store, "a")) == Texts{"1", "2", "4"});
  CHECK(payloads(events_of(store)) == Texts{"1", "2", "3", "4"});
  CHECK(store.info().streams == 2);
  CHECK(store.verify()->events == 4);
}

TEST_CASE("a wrong expectation writes nothing and reports the current version") {
  const TempFolder folder;
  const Store store = open_store(folder);
  CHECK(store.append("a", Expect::exists, event_with("x")).error().current_version == Version(0));
  store.append("a", Expect::no_stream, {event_with("1"), event_with("2")}).value();
  for (const Expect expect : {Expect::no_stream, Expect(1), Expect(3)}) {
    const auto refused = store.append("a", expect, event_with("x"));
    REQUIRE(code_of(refused) == ErrorCode::conflict);
    CHECK(refused.error().current_version == Version(2));
  }
  CHECK(store.append("a", Expect::exists, event_with("3"))->version == 3);
  CHECK(store.append("a", 3, {})->version == 3);
  CHECK(code_of(store.append("a", 2, {})) == ErrorCode::conflict);
  CHECK(store.position() == 3);
}

TEST_CASE("a commit to several streams and tables is stored whole or not at all") {
  const TempFolder folder;
  const Store store = open_store(folder);
  const auto transfer = [](Expect last) {
    Commit commit;
    commit.append("a", Expect::no_stream, event_with("1"))
        .put("balances", "a", "10")
        .append("b", Expect::no_stream, event_with("2"))
        .append("a", last, event_with("3"));
    return commit;
  };
  CHECK(code_of(store.commit(transfer(Expect::no_stream))) == ErrorCode::conflict);
  CHECK(store.info().streams == 0);
  CHECK(store.get("balances", "a").value() == std::nullopt);

  CHECK(store.commit(transfer(1))->versions == std::vector<Version>{1, 1, 2});
  CHECK(store.get("balances", "a").value() == "10");
  CHECK(store.verify()->streams == 2);
}

TEST_CASE("every field of an event and its context reads back, from both families") {
  const TempFolder folder;
  const Store store = open_store(folder);
  const Event full{.type = "Größe",
                   .data = std::string("\0\xff", 2),
                   .id = "id",
                   .time = Time(std::chrono::nanoseconds(-5)),
                   .content_type = "application/x-thing; v=2",
                   .schema_version = 300,
                   .tags = {"x", "y", "x"},
                   .attributes = {{"n", "-4", AttributeKind::integer}, {"empty", ""}},
                   .source = "/elsewhere",
                   .subject = "about",
                   .data_form = DataForm::binary};
  const Context context{"acme", "ada", "request", "cause", "fr", "00-1", "k=v", "b=c"};
  store.append("s", Expect::any, {full, event_with("")}, {.context = context}).value();
  store.append("s", Expect::any, event_with("plain")).value();

  for (const auto& events : {events_of(store), events_in(store, "s", {.tenant = "acme"})}) {
    CHECK(same_content(events[0], EventViewer().view(full, {})));
    CHECK(events[0].id == "id");
    CHECK(events[0].time == full.time);
    CHECK(events[0].source == "/elsewhere");
    CHECK(events[0].data_form == DataForm::binary);
    CHECK(events[1].context ==
          ContextView{"acme", "ada", "request", "cause", "fr", "00-1", "k=v", "b=c"});
    CHECK(same_content(events[1], EventViewer().view(event_with(""), {})));
    CHECK(events[1].time == events[1].commit_time);
    CHECK(events[1].source == store.info().source);
  }
  CHECK(events_of(store)[2].context == ContextView{});
  CHECK(store.verify());
}

TEST_CASE("streams with similar names, and tenants, are independent") {
  const TempFolder folder;
  const Store store = open_store(folder);
  const Texts names{"order-1", "order-10", "Order-1", "order-", "order-1 "};
  for (int round = 0; round < 2; ++round) {
    for (const std::string& name : names) {
      store.append(name, round, event_with(name)).value();
      store.append(name, round, event_with("acme"), {.context = {.tenant = "acme"}}).value();
    }
    store.compact().value();
  }
  for (const std::string& name : names) {
    CHECK(payloads(events_in(store, name)) == Texts{name, name});
    CHECK(store.version(name, "acme").value() == 2);
    CHECK(store.version(name, "acm").value() == 0);
  }
}

TEST_CASE("streams stay independent when there are more than the caches and hash tables hold") {
  const TempFolder folder;
  const Store store =
      open_store(folder, {.durability = Durability::buffered, .memory_budget = small_budget});
  constexpr int streams = 20'000;
  const auto name = [](int stream) { return std::string(200, 's') + std::to_string(stream); };
  for (int round = 0; round < 2; ++round) {
    for (int stream = 0; stream < streams; ++stream) {
      store.append(name(stream), round, event_with("")).value();
    }
  }
  CHECK(code_of(store.append(name(0), 1, event_with(""))) == ErrorCode::conflict);
  CHECK(store.verify()->streams == streams);
}

TEST_CASE("of writers that expect the same version, exactly one wins") {
  const TempFolder folder;
  const Store store = open_store(folder);
  constexpr std::uint64_t rounds = 200;
  std::atomic<std::uint64_t> wins = 0;
  std::atomic<int> misled = 0;
  {
    std::vector<std::jthread> writers;
    writers.reserve(16);
    for (int writer = 0; writer < 16; ++writer) {
      writers.emplace_back([&] {
        for (std::uint64_t version = 0; version < rounds; ++version) {
          const auto appended = store.append("a", version, event_with("x"));
          if (appended) {
            ++wins;
          } else if (appended.error().current_version <= Version(version) ||
                     appended.error().current_version > store.version("a").value()) {
            ++misled;
          }
        }
      });
    }
  }
  CHECK(wins == rounds);
  CHECK(misled == 0);
  CHECK(store.verify()->events == rounds);
}

TEST_CASE("commit times never decrease when the clock steps back across a reopening") {
  const TempFolder folder;
  for (const int now : {100, 90}) {
    const Store store = open_store(folder, {.clock = [=] { return seconds_after_epoch(now); }});
    store.append("a", Expect::any, event_with(std::to_string(now))).value();
  }
  const Store store = open_store(folder);
  const auto events = events_of(store);
  CHECK(payloads(events) == Texts{"100", "90"});
  CHECK(events[1].commit_time == seconds_after_epoch(100));
  for (const EventView& event : events) {
    CHECK(store.find(event.id.str()).value().value().position == event.position);
  }
}

TEST_CASE("bad input is refused by name, and nothing of its commit is written") {
  const TempFolder folder;
  const Store store = open_store(folder);
  const auto refusal = [&](std::string_view stream, const Event& event) {
    return message_of(store.append(stream, Expect::any, {event_with("fine"), event}));
  };
  const std::string too_long(limits::name_bytes + 1, 'x');
  CHECK_THAT(refusal("", event_with("")), Contains("stream name is empty"));
  CHECK_THAT(refusal(std::string("a\0b", 3), event_with("")), Contains("control character"));
  CHECK_THAT(refusal(too_long, event_with("")), Contains("1025 bytes; the limit is 1024"));
  CHECK_THAT(refusal("a", {}), Contains("event 2 of 2: the type is empty"));
  CHECK_THAT(refusal("a", {.type = "\xff"}), Contains("not UTF-8"));
  CHECK_THAT(refusal("a", {.type = "t", .id = too_long}), Contains("the id has 1025"));
  CHECK_THAT(refusal("a", {.type = "t", .content_type = "json"}), Contains("media type"));
  CHECK_THAT(refusal("a", {.type = "t", .tags = Texts(65, "t")}), Contains("65 tags"));
  CHECK_THAT(refusal("a", {.type = "t", .attributes = {{"Big", ""}}}), Contains("lower-case"));
  CHECK_THAT(refusal("a", {.type = "t", .attributes = {{"position", ""}}}),
             Contains("set by Stela"));
  CHECK_THAT(refusal("a", event_with(std::string(limits::payload_bytes + 1, 'x'))),
             Contains("payload has 16777217 bytes"));
  const std::vector<Event> largest(5, event_with(std::string(limits::payload_bytes, 'x')));
  CHECK(code_of(store.append("a", Expect::any, largest)) == ErrorCode::limit_exceeded);
  CHECK(store.position() == 0);

  store.append("a", Expect::any, std::span(largest).first(3)).value();
  CHECK((events_in(store, "a").at(2).data == largest[0].data));
}

TEST_CASE("appends are refused while the disk is nearly full, and rows and reads go on") {
  const TempFolder folder;
  open_store(folder).append("a", Expect::any, event_with("1")).value();
  const Store store = open_store(folder, {.min_free_disk_bytes = UINT64_MAX});
  CHECK(code_of(store.append("a", Expect::any, event_with("2"))) == ErrorCode::disk_full);
  CHECK(store.commit(Commit().put("cursors", "relay", "1")));
  CHECK(payloads(events_of(store)) == Texts{"1"});
}

TEST_CASE("whoever sees a row also sees the events committed with it") {
  const TempFolder folder;
  const Store store = open_store(folder);
  std::atomic<int> ahead = 0;
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::string row = store.get("t", "version").value().value_or("0");
      if (std::stoul(row) > store.position()) ++ahead;
    }
  });
  for (int version = 1; version <= 2000; ++version) {
    store
        .commit(Commit()
                    .append("s", version - 1, event_with(""))
                    .put("t", "version", std::to_string(version)))
        .value();
  }
  CHECK(ahead == 0);
  CHECK(code_of(store.commit(Commit().erase("stela.store", "identity"))) == ErrorCode::bad_input);
}

}  // namespace
}  // namespace stela::testing
