#include <stela/relay/relay.hpp>
#include <stela/relay/replay.hpp>

#include "original_events.hpp"
#include "relay/fixture.hpp"
#include "revised_events.hpp"
#include "support/stores.hpp"

namespace stela::testing {
namespace {

using Catch::Contains;
using Current = Events<third::Paid>;

Event in_cents(const first::Paid& old) { return event<third::Paid>({.cents = old.euros() * 100}); }

struct Account : RelayFixture {
  void add(EventSpan events) const { store.append("a", Expect::any, events).value(); }

  /// As the first release loads the stream.
  Result<int> euros() const {
    int sum = 0;
    const auto read = Events<first::Paid>::read(
        store, "a", [&](const first::Paid& paid) { sum += paid.euros(); });
    if (!read) return read.error();
    return sum;
  }

  Result<std::int64_t> cents(const Upcasters& upcasters) const {
    std::int64_t sum = 0;
    const auto read =
        Current::read(store, "a", upcasters, [&](const third::Paid& paid) { sum += paid.cents(); });
    if (!read) return read.error();
    return sum;
  }

  Texts ids(const Upcasters& upcasters, const ReadAll& selection = {}) const {
    Texts found;
    upcasters.read_all(store, selection, [&](const EventView& e) { found.push_back(e.id.str()); })
        .value();
    return found;
  }

  /// What a relay publishes, which a replay must publish too.
  Texts published(const std::string& name, const DeliveryOptions& options) const {
    const auto taken = [&] {
      Texts lines;
      for (const auto& received : memory->take()) {
        const EventView& sent = received.event;
        const bool typed = sent.content_type == flatbuffers_content_type;
        lines.push_back(sent.id.str() + " v" + std::to_string(sent.schema_version) + " " +
                        std::string(typed ? "bytes" : sent.data));
      }
      return lines;
    };
    CHECK(drain(Relay::start(store, name, memory, options).value()).undelivered() == 0);
    Texts relayed = taken();
    replay(store, memory, {.delivery = options}).value();
    CHECK(taken() == relayed);
    return relayed;
  }
};

Event with_id(std::string id, Event event) {
  event.id = std::move(id);
  return event;
}

Upcast halves(const first::Paid& old) {
  const Event half = event<third::Paid>({.cents = old.euros() * 50});
  return {half, half};
}

TEST_CASE_METHOD(Account, "a rolled-back release starts, and reads a compatible newer schema") {
  Events<first::Paid>::register_in(store).value();
  add(event<first::Paid>({.euros = 1}));
  Events<second::Paid>::register_in(store).value();
  add(event<second::Paid>({.euros = 2, .means = Fields<second::Cash>{}, .note = "new"}));
  reopen();
  REQUIRE(Events<first::Paid>::register_in(store));
  CHECK(euros().value() == 3);
}

TEST_CASE_METHOD(Account, "what a program does not know fails its load by name") {
  const auto [unknown, reason] = GENERATE(table<Event, std::string>({
      {event<second::Paid>({.channel = second::Channel::app}),
       "channel: this program's first.Channel has no value 2"},
      {event<second::Paid>({.means = Fields<second::Cheque>{}}), "first.Means has no value 2"},
      {event<first::Noted>(), "Noted version 1"},
      {event<third::Paid>(), "knows it only up to version 1"},
      {{.type = "Paid", .data = "{}"}, "no upcaster leads on from version 0"},
      {{.type = "Paid", .data = "{}", .schema_version = 1}, "its payload is JSON"},
      {EventTraits<first::Paid>::type.event("no FlatBuffer at all"), "fail verification"},
      {EventTraits<first::Paid>::type.event(""), "fail verification"},
  }));
  add({event<first::Paid>(), unknown});
  CHECK(code_of(euros()) == ErrorCode::unreadable);
  CHECK_THAT(message_of(euros()), Contains(reason) && Contains("event 2 of a, at position 2"));
}

TEST_CASE_METHOD(Account, "a breaking change deploys in two steps, and each rolls back") {
  const Upcasters upcasters = Current::upcasters().add<first::Paid>(in_cents);
  Events<first::Paid>::register_in(store).value();
  add(event<first::Paid>({.euros = 1}));

  // The first step reads version 2, and still writes version 1.
  Events<first::Paid, third::Paid>::register_in(store).value();
  add(event<first::Paid>({.euros = 2}));
  CHECK(cents(upcasters).value() == 300);
  REQUIRE(Events<first::Paid>::register_in(store));
  CHECK(euros().value() == 3);

  // The second writes version 2.
  Current::register_in(store).value();
  add(event<third::Paid>({.cents = 5}));
  REQUIRE(Events<first::Paid, third::Paid>::register_in(store));
  CHECK(cents(upcasters).value() == 305);
  CHECK_THAT(message_of(euros()), Contains("Paid version 2"));
}

TEST_CASE_METHOD(Account, "a chain takes renamed JSON to the current version, and stores nothing") {
  const Event stored{.type = "PaidIn",
                     .data = R"({"euros":4})",
                     .id = "x",
                     .time = seconds_after_epoch(5),
                     .tags = {"vip"},
                     .attributes = {{"till", "3"}}};
  add(stored);
  const Upcasters upcasters =
      Current::upcasters().add("PaidIn", 0, from_json<first::Paid>).add<first::Paid>(in_cents);
  const auto check = [&](const third::Paid& paid, const EventView& view) {
    CHECK(paid.cents() == 400);
    CHECK((view.id == "x" && view.time == stored.time && view.version == Version(1)));
    CHECK((view.tags.front() == "vip" && view.attributes.front().value == "3"));
  };
  CHECK(upcasters.read_all(store, {}, Current::visiting(check)).value() == Position(1));
  CHECK(ids(upcasters, {.types = {"Paid"}}) == Texts{"x"});
  CHECK(ids(upcasters, {.types = {"Other"}}).empty());
  const auto replayed = [&](const std::string& type) {
    return replay(store, memory, {.types = {type}, .delivery = {.upcasters = upcasters}})
        ->delivered;
  };
  CHECK(replayed("Paid") == 1);
  CHECK(replayed("Other") == 0);
  CHECK(payloads(events_of(store)) == Texts{stored.data});
}

TEST_CASE_METHOD(Account, "the event after a dropped last one follows its version") {
  add({event<third::Paid>({.cents = 1}), event<first::Noted>()});
  const Upcasters upcasters =
      Current::upcasters().add<first::Noted>([](const first::Noted&) { return Upcast(); });
  const Version version = Current::read(store, "a", upcasters, [](const third::Paid&) {}).value();
  CHECK(version == Version(2));
  CHECK(store.append("a", version, event<third::Paid>())->version == Version(3));
}

TEST_CASE_METHOD(Account, "a split gives repeatable ids, in either direction") {
  add({with_id("x", event<first::Paid>()), {.type = "Unmentioned", .id = "y"}});
  const Upcasters upcasters = Current::upcasters().add<first::Paid>(halves);
  CHECK(ids(upcasters) == Texts{"x#1", "x#2", "y"});
  CHECK(ids(upcasters, {.direction = Direction::backward}) == Texts{"y", "x#2", "x#1"});
}

TEST_CASE_METHOD(Account, "a chain that does not arrive is an error") {
  add({{.type = "Paid", .data = R"({"euro":1})"}});
  const auto failure = [&](Upcaster upcaster) {
    return message_of(cents(Current::upcasters().add("Paid", 0, std::move(upcaster))));
  };
  const auto giving = [](const Event& next) { return [next](const EventView&) { return next; }; };
  CHECK_THAT(failure(giving(event<first::Paid>())),
             Contains("no upcaster leads on from version 1"));
  CHECK_THAT(failure(giving({.type = "Paid", .schema_version = 9})), Contains("up to version 2"));
  CHECK_THAT(failure(giving({.type = "Paid"})), Contains("circle"));
  CHECK_THAT(failure(giving({})), Contains("the type is empty"));
  CHECK_THAT(failure(from_json<third::Paid>), Contains("position 1") && Contains("\"euro\""));
  CHECK_THAT(failure([](const EventView&) -> Upcast { throw std::runtime_error("oops"); }),
             Contains("its upcaster failed: oops"));
  CHECK_THROWS_WITH(Current::upcasters().add("Paid", 2, giving({})), Contains("is current"));
}

TEST_CASE("no type is mistaken for another that shares its hash") {
  Upcasters upcasters;
  const auto name = [](std::uint32_t number) { return "T" + std::to_string(number); };
  for (std::uint32_t number = 0; number < 300; ++number)
    upcasters.current(name(number), number % 3);
  for (std::uint32_t number = 0; number < 600; ++number) {
    for (const std::uint32_t version : {0U, 1U, 2U, UINT32_MAX}) {
      REQUIRE(upcasters.is_current({.type = name(number), .schema_version = version}) ==
              (number >= 300 || version == number % 3));
    }
  }
}

TEST_CASE_METHOD(Account, "relays and replays publish the stored form unless told otherwise") {
  Events<first::Paid, third::Paid>::register_in(store).value();
  add({with_id("x", event<first::Paid>({.euros = 1})), {.type = "Plain", .data = "7", .id = "y"}});
  const Upcasters upcasters = Current::upcasters().add<first::Paid>(halves);
  CHECK(published("stored", {}) == Texts{"x v1 bytes", "y v0 7"});
  CHECK(published("json", {.payloads = PayloadFormat::json}) ==
        Texts{R"(x v1 {"euros":1,"channel":"branch"})", "y v0 7"});
  CHECK(published("upcast", {.upcasters = upcasters}) ==
        Texts{"x#1 v2 bytes", "x#2 v2 bytes", "y v0 7"});
  CHECK(published("both", {.upcasters = upcasters,
                           .filter = [](const EventView& sent) { return sent.id != "x#1"; },
                           .payloads = PayloadFormat::json}) ==
        Texts{R"(x#2 v2 {"cents":50})", "y v0 7"});
}

TEST_CASE_METHOD(Account, "an event without a schema holds its stream until one is registered") {
  add({event<third::Paid>(), event_with("1")});
  append("b");
  const Relay relay = start({.payloads = PayloadFormat::json, .retry = quick_retries});
  CHECK(drain(relay).dead == 1);
  CHECK_THAT(relay.publication(1)->error, Contains("no schema"));
  Current::register_in(store).value();
  relay.redrive_all().value();
  CHECK(drain(relay).undelivered() == 0);
  CHECK(transport->accepted() == Positions{3, 1, 2});
}

TEST_CASE_METHOD(Account, "no part of a split is published if another part fails") {
  add(event<first::Paid>());
  const auto second_fails = [](const EventView& sent) {
    if (sent.id.str().ends_with("#2")) throw std::runtime_error("oops");
    return true;
  };
  append("b");
  const Relay relay = start({.upcasters = Current::upcasters().add<first::Paid>(halves),
                             .filter = second_fails,
                             .retry = quick_retries});
  CHECK(drain(relay).dead == 1);
  CHECK(transport->accepted() == Positions{2});
}

}  // namespace
}  // namespace stela::testing
