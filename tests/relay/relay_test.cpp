#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <future>
#include <map>
#include <random>
#include <thread>

#include "relay/fixture.hpp"

namespace stela::testing {
namespace {

using namespace std::chrono_literals;

void wait_for_stop(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, stop, [] { return false; });
}

TEST_CASE_METHOD(RelayFixture, "relays are woken by commits, and each keeps its own cursor") {
  append("ab");
  const Relay audit = Relay::start(store, "audit", memory).value();
  CHECK(drain(start()).cursor == 2);
  append("a");
  for (const Position position : Positions{1, 2, 3}) {
    CHECK(memory->receive(patiently()).value().event.position == position);
  }
  CHECK(Outbox(store, "billing").status()->pending == 1);
  CHECK(Outbox::names(store).value() == std::vector<std::string>{"audit", "billing"});

  reopen();
  CHECK(drain(start()).undelivered() == 0);
  CHECK(transport->accepted() == Positions{1, 2, 3});
  CHECK(Outbox(store, "audit").status()->pending == 0);
  CHECK(code_of(audit.status()) == ErrorCode::closed);
}

TEST_CASE_METHOD(RelayFixture, "each of many relays is woken by each commit, as others stop") {
  std::vector<Relay> relays;
  while (relays.size() < 12) {
    relays.push_back(Relay::start(store, std::to_string(relays.size()), memory).value());
  }
  for (; !relays.empty(); relays.pop_back()) {
    append("a");
    for (std::size_t heard = 0; heard < relays.size(); ++heard) {
      REQUIRE(memory->receive(patiently()).value().event.position == store.position());
    }
  }
}

TEST_CASE_METHOD(RelayFixture, "a start applies only when the relay is created") {
  for (const int seconds : {10, 30, 20}) append_at(seconds);
  const auto [where, expected] =
      GENERATE(table<Start, Positions>({{FromBeginning(), {1, 2, 3, 4}},
                                        {FromNow(), {4}},
                                        {Position(3), {3, 4}},
                                        {seconds_after_epoch(25), {2, 3, 4}},
                                        {seconds_after_epoch(99), {4}}}));
  drain(start({.start = where}));
  append("a");
  drain(start({.start = FromNow()}));
  CHECK(transport->accepted() == expected);
}

TEST_CASE_METHOD(RelayFixture, "a relay that cannot start says why, and leaves no trace") {
  const auto refusal = [&](std::shared_ptr<Transport> sink, RelayOptions options) {
    return message_of(Relay::start(store, "billing", std::move(sink), std::move(options)));
  };
  CHECK_THAT(refusal(nullptr, {}), Catch::Contains("transport is null"));
  CHECK_THAT(refusal(memory, {.retry = {.max_attempts = 0}}), Catch::Contains("max_attempts"));
  CHECK_THAT(refusal(memory, {.start = Position(2)}), Catch::Contains("the store ends at 0"));
  CHECK_THAT(refusal(file_transport(folder.path()), {}), Catch::Contains("not a regular file"));
  CHECK(code_of(Relay::start(store, "", memory)) == ErrorCode::bad_input);
  CHECK(Outbox::names(store)->empty());

  const Relay running = start();
  CHECK_THAT(refusal(transport, {}), Catch::Contains("\"billing\" is running"));
}

TEST_CASE_METHOD(RelayFixture, "events are delivered in order when the clock steps back") {
  for (const int seconds : {100, 90}) {
    reopen({.clock = [seconds] { return seconds_after_epoch(seconds); }});
    append("a");
    drain(start());
  }
  CHECK(transport->accepted() == Positions{1, 2});
}

TEST_CASE_METHOD(RelayFixture, "each stream's order holds under random delays and failures") {
  transport->answer_with([random = std::make_shared<std::minstd_rand>(7)](auto&, auto&) {
    const auto luck = (*random)() % 40;
    if (luck == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (luck == 1) return Outcome::unavailable("restarting");
    if (luck == 2) throw std::runtime_error("connection reset");
    return luck < 6 ? Outcome::failed("timed out") : Outcome::accepted();
  });
  const Relay relay =
      start({.retry = {.max_attempts = 1000, .first_delay = {}, .max_probe_delay = 1ms}});
  const std::string streams = "abcdefgaab";
  {
    const auto write = [&] {
      for (int commit = 0; commit < 50; ++commit) append(streams);
    };
    const std::jthread first(write);
    const std::jthread second(write);
  }
  CHECK(drain(relay).undelivered() == 0);
  std::map<char, Positions> arrivals;
  for (const Position position : transport->accepted()) {
    arrivals[streams[(position.value - 1) % streams.size()]].push_back(position);
  }
  CHECK(transport->accepted().size() == 1000);
  for (const auto& [stream, positions] : arrivals) CHECK(std::ranges::is_sorted(positions));
}

TEST_CASE_METHOD(RelayFixture, "a drain waits out an outage that starts in mid-send") {
  std::atomic<bool> down = true;
  std::promise<void> long_enough;
  int refusals = 0;
  transport->answer_with([&](const EventView& event, auto&) {
    if (event.position == 1 || !down) return Outcome::accepted();
    if (++refusals == 50) long_enough.set_value();
    return Outcome::unavailable("connection refused");
  });
  append("abcabc");
  const Relay relay = start();
  long_enough.get_future().wait();
  CHECK(code_of(relay.drain(Deadline())) == ErrorCode::timed_out);
  const RelayStatus during = relay.status().value();
  CHECK(during.outage_since);
  CHECK(during.last_error == "connection refused");
  CHECK(during.pending == 5);
  CHECK(during.undelivered() == 5);

  down = false;
  CHECK(!drain(relay).outage_since);
  CHECK(transport->accepted().size() == 6);
}

TEST_CASE_METHOD(RelayFixture, "a drain ends without dead letters if everything is rejected") {
  transport->answer_with([](auto&, auto&) { return Outcome::rejected("bad deploy"); });
  append("abcdabcd");
  const Relay relay = start();
  const RelayStatus status = drain(relay);
  CHECK(status.dead == 0);
  CHECK(status.pending == 8);
  CHECK(status.outage_since);

  transport->answer_with(nullptr);
  CHECK(drain(relay).undelivered() == 0);
}

TEST_CASE_METHOD(RelayFixture, "after a stop in mid-send only unacknowledged events are sent") {
  std::promise<void> in_flight;
  transport->answer_with([&](const EventView& event, const std::stop_token& stop) {
    if (event.position != 4) return Outcome::accepted();
    in_flight.set_value();
    wait_for_stop(stop);
    return Outcome::failed("interrupted");
  });
  append("aabca");
  const Relay relay = start();
  in_flight.get_future().wait();
  CHECK(relay.stop(patiently()));
  CHECK(relay.wait());
  CHECK(code_of(relay.drain()) == ErrorCode::closed);
  CHECK(transport->accepted() == Positions{1, 3});
  CHECK(relay.status()->pending == 3);
  CHECK(relay.publication(2)->state == PublicationState::pending);
  CHECK(relay.publication(3)->state == PublicationState::published);
  CHECK(relay.publication(4)->attempts == 0);

  transport->answer_with(nullptr);
  drain(start());
  CHECK_THAT(transport->accepted(), Catch::UnorderedEquals(Positions{1, 2, 3, 4, 5}));
}

TEST_CASE_METHOD(RelayFixture, "closing saves the cursor by its deadline although a send hangs") {
  std::promise<void> hanging;
  std::promise<void> release;
  std::promise<void> destroyed;
  std::shared_ptr<void> until_destroyed(nullptr, [&](void*) { destroyed.set_value(); });
  transport->answer_with([&, released = release.get_future().share()](auto& event, auto&) {
    if (event.position == 2) {
      hanging.set_value();
      released.wait();
    }
    return Outcome::accepted();
  });
  append("aaa");
  {
    const Relay relay =
        start({.filter = [token = std::move(until_destroyed)](auto&) { return true; }});
    hanging.get_future().wait();
    CHECK(relay.status()->pending == 2);
    CHECK(store.close(std::chrono::steady_clock::now()));
    CHECK(code_of(relay.stop()) == ErrorCode::timed_out);
  }
  store = Store::open(folder / "db").value();
  release.set_value();
  destroyed.get_future().wait();
  CHECK(transport->accepted() == Positions{1, 2});
  CHECK(Outbox(store, "billing").status()->cursor == 1);
}

TEST_CASE_METHOD(RelayFixture, "a destination that is gone stops the relay, and loses nothing") {
  transport->answer_with([](const EventView& event, auto&) {
    return event.position == 1 ? Outcome::accepted() : Outcome::gone("Broken pipe");
  });
  append("abc");
  const Relay relay = start();
  CHECK(message_of(relay.wait(patiently())) == "Broken pipe");
  CHECK(code_of(relay.drain()) == ErrorCode::io);
  CHECK(relay.status()->pending == 2);
}

TEST_CASE_METHOD(RelayFixture, "a relay filters, translates and chooses topics") {
  append("abc");
  const RelayOptions options{.filter = [](const EventView& event) { return event.stream != "b"; },
                             .translate =
                                 [](const EventView& event) {
                                   if (event.stream == "c") return std::vector<Event>();
                                   return std::vector<Event>{{.type = "Billed", .data = "7"},
                                                             {.type = "Shipped"}};
                                 },
                             .topics = {{"Shipped", "shipping"}}};
  const Relay relay = Relay::start(store, "public", memory, options).value();
  CHECK(drain(relay).cursor == 3);
  std::string id;
  store.read("a", [&](const EventView& event) { id = event.id.str(); }).value();

  const auto received = memory->take();
  REQUIRE(received.size() == 2);
  CHECK(received[0].event.data == "7");
  CHECK(received[0].event.id.str() == id + "#1");
  CHECK(received[0].topic.empty());
  CHECK(received[1].event.id.str() == id + "#2");
  CHECK(received[1].event.stream == "a");
  CHECK(received[1].topic == "shipping");
  CHECK(relay.publication(2)->state == PublicationState::excluded);
  CHECK(relay.publication(3)->state == PublicationState::excluded);
}

TEST_CASE_METHOD(RelayFixture, "a translation that throws or is invalid skips nothing") {
  append("abcbd");
  const auto translate = [](const EventView& event) {
    if (event.position == 2) throw std::runtime_error("unknown currency");
    return std::vector<Event>{{.type = event.position == 3 ? "" : "Public"}};
  };
  {
    const Relay relay = start({.translate = translate, .retry = quick_retries});
    CHECK(drain(relay).dead == 2);
    CHECK(relay.publication(2)->error == "the translation threw: unknown currency");
    CHECK(relay.publication(2)->attempts == 3);
    CHECK(relay.publication(3)->error == "the translation is invalid: the type is empty");
    CHECK(transport->accepted() == Positions{1, 5});
  }
  const Relay mended = start();
  CHECK(mended.redrive_all().value() == 2);
  CHECK(drain(mended).undelivered() == 0);
  CHECK(transport->accepted().size() == 5);
}

TEST_CASE_METHOD(RelayFixture, "tenants' streams of one name do not hold each other back") {
  for (const char* tenant : {"north", "south", "north", "south"}) {
    store.append("a", Expect::any, {{.type = "Tested"}}, {.context = {.tenant = tenant}}).value();
  }
  transport->reject(1);
  const Relay relay = start();
  CHECK(drain(relay).held == 1);
  CHECK(transport->accepted() == Positions{2, 4});
  CHECK(relay.publication(1)->tenant == "north");
}

}  // namespace
}  // namespace stela::testing
