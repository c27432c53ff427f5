#include <atomic>
#include <filesystem>
#include <thread>

#include <stela/store/audit.hpp>

#include "relay/fixture.hpp"
#include "support/simulated_disk.hpp"

namespace stela::testing {
namespace {

using enum PublicationState;

std::string listing(const Outbox& outbox) {
  std::string text;
  const auto add = [&](const Publication& event) {
    text += std::to_string(event.position.value) + " " + std::string(to_string(event.state)) + ";";
  };
  outbox.list(add).value();
  return text;
}

/// Version 1 of stream "a" is dead, and holds positions 3 and 5.
struct Poisoned : RelayFixture {
  Relay relay = start();

  Poisoned() {
    transport->reject(1);
    append("ababa");
    drain(relay);
    transport->answer_with(nullptr);
  }

  /// Runs `action` through the running relay, or on its stopped state.
  void operate(bool running, const std::function<void(const Outbox&)>& action) {
    if (running) {
      action(relay);
      return;
    }
    reopen();
    action(Outbox(store, "billing"));
    relay = start();
  }
};

TEST_CASE_METHOD(Poisoned, "a dead letter holds its stream, as any reader of the store can see") {
  CHECK(transport->accepted() == Positions{2, 4});
  relay.pause().value();
  append("ab");
  const Store reader = Store::open(folder / "db", {.mode = OpenMode::read_only}).value();
  for (const Outbox& outbox :
       {Outbox(relay), Outbox(store, "billing"), Outbox(reader, "billing")}) {
    const RelayStatus status = outbox.status().value();
    CHECK(status.dead == 1);
    CHECK(status.held == 3);
    CHECK(status.pending == 1);
    CHECK(listing(outbox) == "1 dead;3 held;5 held;6 held;");
    CHECK(outbox.publication(1)->error == "poison");
    CHECK(outbox.publication(1)->attempts == 1);
    CHECK(outbox.publication(2)->state == published);
    CHECK(outbox.publication(2)->time >= store.info().commit_time.value() - std::chrono::hours(1));
    CHECK(outbox.publication(6)->state == held);
    CHECK(outbox.publication(7)->state == pending);
    CHECK(code_of(outbox.publication(8)) == ErrorCode::not_found);
  }
  CHECK(code_of(Outbox(reader, "billing").resume()) == ErrorCode::read_only);
  CHECK(Outbox(store, "billing").resume());
  CHECK(Outbox(store, "billing").status()->running);
}

TEST_CASE_METHOD(Poisoned, "a redrive sends the dead letter and then what it held") {
  operate(GENERATE(true, false), [](const Outbox& outbox) {
    CHECK_THAT(message_of(outbox.redrive({1, 3})), Catch::Contains("position 3"));
    CHECK(outbox.status()->dead == 1);
    CHECK(outbox.redrive({1}).value() == 1);
  });
  CHECK(drain(relay).undelivered() == 0);
  CHECK(transport->accepted() == Positions{2, 4, 1, 3, 5});
  CHECK(relay.publication(1)->state == published);
  CHECK(relay.publication(1)->error == "poison");
  CHECK(relay.publication(3)->time > relay.publication(4)->time);
  CHECK(listing(Outbox(store, "billing")).empty());
}

TEST_CASE_METHOD(Poisoned, "a skip lets the stream go on, and records when") {
  const Time before = std::chrono::system_clock::now();
  operate(GENERATE(true, false), [](const Outbox& outbox) {
    CHECK(outbox.skip_all().value() == 1);
    CHECK(code_of(outbox.skip({1})) == ErrorCode::not_found);
  });
  CHECK(drain(relay).undelivered() == 0);
  CHECK(transport->accepted() == Positions{2, 4, 3, 5});
  CHECK(relay.publication(1)->state == skipped);
  CHECK(relay.publication(1)->time >= before);
  CHECK(relay.publication(3)->state == published);
}

TEST_CASE_METHOD(Poisoned, "a pause lasts across restarts") {
  operate(GENERATE(true, false), [](const Outbox& outbox) { CHECK(outbox.pause()); });
  append("b");
  relay.stop().value();
  relay = start();
  CHECK(drain(relay).paused);
  CHECK(transport->accepted() == Positions{2, 4});
  relay.resume().value();
  CHECK(drain(relay).pending == 0);
}

TEST_CASE_METHOD(Poisoned, "another destination is refused until the relay is retargeted") {
  CHECK(code_of(relay.retarget(memory->destination())) == ErrorCode::in_use);
  CHECK(relay.status()->destination.kind == "scripted");
  relay.stop().value();
  append("b");
  CHECK_THAT(message_of(Relay::start(store, "billing", file_transport(folder / "out"))),
             Catch::Contains("publishes to scripted \"orders\", not to file"));
  CHECK(!std::filesystem::exists(folder / "out"));
  CHECK(message_of(Relay::start(store, "billing", file_transport(""))) ==
        "the file's path is empty");
  relay.retarget().value();
  CHECK(drain(Relay::start(store, "billing", memory).value()).destination.kind == "memory");
  CHECK(positions_in(*memory) == Positions{6});
}

TEST_CASE_METHOD(Poisoned, "a removed relay is forgotten whole, and no other with it") {
  drain(Relay::start(store, "billing2", memory).value());
  relay.skip({1}).value();
  relay.remove().value();
  CHECK(code_of(relay.status()) == ErrorCode::not_found);
  CHECK(code_of(relay.pause()) == ErrorCode::not_found);
  CHECK(Outbox(store, "billing2").publication(1)->time);

  relay = start();
  CHECK(drain(relay).undelivered() == 0);
  CHECK(relay.publication(1)->state == published);
}

TEST_CASE_METHOD(RelayFixture, "a retrying event can be skipped without waiting for its attempts") {
  transport->answer_with([](const EventView& event, auto&) {
    return event.position == 1 ? Outcome::failed(std::string(9999, 'x')) : Outcome::accepted();
  });
  append("aa");
  const Relay relay = start({.retry = {.first_delay = std::chrono::hours(1)}});
  while (relay.status()->retrying == 0) std::this_thread::yield();
  CHECK(listing(relay) == "1 retrying;2 held;");
  CHECK(relay.publication(1)->error.size() < 600);
  CHECK(relay.skip_all().value() == 0);
  CHECK(relay.skip({1}).value() == 1);
  drain(relay);
  CHECK(transport->accepted() == Positions{2});
}

TEST_CASE_METHOD(RelayFixture, "a running relay saves its cursor without being asked") {
  const Relay relay = start();
  append("ab");
  const Deadline deadline = patiently();
  while (Outbox(store, "billing").status()->cursor != 2) {
    if (std::chrono::steady_clock::now() > deadline) FAIL("the cursor was not saved");
    std::this_thread::yield();
  }
  CHECK(transport->accepted() == Positions{1, 2});
}

TEST_CASE_METHOD(RelayFixture, "a damaged cursor is an error, never a new start") {
  store.commit(Commit().put("stela.cursors", "billing", "garbage")).value();
  CHECK(code_of(Relay::start(store, "billing", memory)) == ErrorCode::damaged);
}

TEST_CASE_METHOD(RelayFixture, "a skip during a retry is honoured, or else owned up to") {
  const bool is_being_sent = GENERATE(false, true);
  append("aa");
  transport->answer_with(
      [](const EventView&, const std::stop_token&) { return Outcome::unsendable("poison"); });
  std::atomic<bool> armed = false;
  const auto skip_once = [&] {
    if (armed.exchange(false)) Outbox(store, "billing").skip({1}).value();
  };
  // The filter runs after the event has been read, and before it is sent.
  const auto filter = [&](const EventView&) {
    if (!is_being_sent) skip_once();
    return true;
  };
  const Relay relay = start({.filter = filter});
  REQUIRE(drain(relay).dead == 1);
  transport->answer_with([&](const EventView&, const std::stop_token&) {
    skip_once();
    return Outcome::accepted();
  });
  armed = true;
  relay.redrive_all().value();
  CHECK(drain(relay).undelivered() == 0);

  std::vector<std::string> actions;
  read_audit(store, [&](const AuditEntry& entry) { actions.push_back(entry.action); }).value();
  CHECK(transport->accepted() == (is_being_sent ? Positions{1, 2} : Positions{2}));
  CHECK(relay.publication(1)->state == (is_being_sent ? published : skipped));
  CHECK(actions.front() == (is_being_sent ? "late-skip" : "skip"));
}

TEST_CASE_METHOD(RelayFixture, "a late skip is overruled only if every part was delivered") {
  const std::size_t skipped_during = GENERATE(1, 2);
  append("a");
  transport->reject(1);
  const auto split = [](const EventView&) { return std::vector(2, Event{.type = "Part"}); };
  const Relay relay = start({.translate = split});
  REQUIRE(drain(relay).dead == 1);
  std::size_t parts = 0;
  transport->answer_with([&](const EventView&, const std::stop_token&) {
    if (++parts == skipped_during) relay.skip({1}).value();
    return Outcome::accepted();
  });
  relay.redrive_all().value();
  CHECK(drain(relay).undelivered() == 0);
  relay.stop().value();  // a drain does not wait for the send of a skipped event
  CHECK(transport->accepted().size() == skipped_during);
  CHECK(relay.publication(1)->state == (skipped_during == 2 ? published : skipped));
}

TEST_CASE_METHOD(RelayFixture, "a skip that cannot be saved lets nothing pass the dead letter") {
  const TempFolder failing;
  const auto disk = std::make_shared<SimulatedDisk>(failing.path());
  store = disk->open_store().value();
  append("aa");
  transport->reject(1);
  const Relay relay = start();
  REQUIRE(drain(relay).held == 1);
  disk->set_log_hook([](SimulatedDisk::Call) { return false; });
  const bool has_failed_before = GENERATE(false, true);
  if (has_failed_before) REQUIRE_FALSE(store.append("b", Expect::any, {{.type = "Tested"}}));

  CHECK_FALSE(relay.skip({1}));
  if (has_failed_before) {
    CHECK(relay.status()->dead == 1);
  } else {
    CHECK_FALSE(relay.drain(patiently()));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(50));  // in which it would have sent
  (void)relay.stop();
  CHECK(transport->accepted().empty());
}

TEST_CASE_METHOD(RelayFixture, "long runs of held events are counted exactly") {
  const std::size_t behind = GENERATE(0, 1, 300);
  const std::size_t ahead = GENERATE(255, 256, 1000);
  append(std::string(1 + behind, 'a'));
  transport->answer_with(
      [](const EventView&, const std::stop_token&) { return Outcome::unsendable("poison"); });
  drain(start());
  append("b" + std::string(ahead, 'a') + "b");
  const RelayStatus status = Outbox(store, "billing").status().value();
  CHECK(status.held == behind + ahead);
  CHECK(status.pending == 2);
}

}  // namespace
}  // namespace stela::testing
