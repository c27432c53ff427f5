#include "base/event_content.hpp"
#include "consume/consumer_fixture.hpp"

using namespace stela;
using namespace stela::testing;

TEST_CASE_METHOD(ConsumerFixture,
                 "a parked message holds back its stream, across restarts, and comes back whole") {
  const std::array<std::string_view, 1> tags{"eu"};
  const std::array<AttributeView, 1> attributes{{{"count", "7", AttributeKind::integer}}};
  EventView rich = numbered("1", "a");
  rich.version = 41;
  rich.tags = tags;
  rich.attributes = attributes;
  rich.subject = "subject";
  rich.context = {.principal = "ann", .correlation_id = "request"};
  queue->push(rich);
  push(2, "ab");
  const RelayStatus status = consume(failing_on("1"));
  CHECK(status.dead == 1);
  CHECK(status.held == 1);
  CHECK(queue->acknowledged() == 3);

  push(4, "ab");
  CHECK(consume(failing_on("1")).held == 2);
  CHECK(bills() == Texts{"3", "5"});
  const Outbox inbox(store, "billing/default");
  const auto parked = parked_in(inbox);
  REQUIRE(parked.size() == 3);
  CHECK(parked[0].attempts == 3);
  CHECK(parked[0].version == 41);
  CHECK(parked[2].state == PublicationState::held);

  CHECK(inbox.redrive({parked[0].position}).value() == 1);
  std::vector<RecordedEvent> seen;
  CHECK(consume([&](const EventView& event, UnitOfWork& work) {
          seen.emplace_back(event);
          bill(event, work);
        }).undelivered() == 0);
  CHECK(bills() == Texts{"3", "5", "1", "2", "4"});
  CHECK(same_content(seen.at(0), rich));
  CHECK(std::tuple(seen[0].version, seen[0].time, seen[0].source) ==
        std::tuple(rich.version, rich.time, rich.source));
  CHECK(events_in(store, "bills")[2].context ==
        ContextView{.principal = "ann", .correlation_id = "request", .causation_id = "1"});
  CHECK(rows_in("stela.parked") == 0);
}

TEST_CASE_METHOD(ConsumerFixture, "skipping a parked message lets its stream go on") {
  push(1, "aab");
  const Ordering ordering = GENERATE(Ordering::per_stream, Ordering::none);
  const ConsumerOptions options{.ordering = ordering, .retry = quick_retries};
  {
    const auto consumer = start(failing_on("1", Outcome::rejected("never")), options);
    CHECK(consumer.drain(patiently())->inboxes[0].dead == 1);
    const Outbox inbox(store, consumer.inbox().name());
    CHECK(code_of(inbox.remove()) == ErrorCode::in_use);
    if (GENERATE(false, true)) consumer.stop().value();
    CHECK(inbox.skip_all().value() == 1);
  }
  start(bill, options).drain(patiently()).value();
  CHECK(bills() == (ordering == Ordering::none ? Texts{"2", "3"} : Texts{"3", "2"}));
  CHECK(rows_in("stela.parked") == 0);
  Outbox(store, "billing/default").remove().value();
  CHECK(rows_in("stela.inbox") == 0);
}

TEST_CASE_METHOD(ConsumerFixture,
                 "what cannot be decoded is a dead letter at once, and holds nothing back") {
  queue->push({.stream = "a",
               .type = undecodable_type,
               .data = "{",
               .id = EventIdView("bad"),
               .source = "queue"},
              "no JSON");
  const Event good = deposited(5);
  Event cut = good;
  cut.data.resize(5);
  queue->push(EventViewer().view(cut, numbered("2", "b")));
  queue->push(EventViewer().view(good, numbered("3", "a")));
  queue->push(EventViewer().view(good, numbered("4", std::string_view("a\0b", 3))));
  std::atomic<int> calls = 0;
  CHECK(consume(on<Deposited>([&](const Deposited&) { ++calls; })).dead == 3);
  CHECK(calls == 1);
  CHECK(queue->acknowledged() == 4);
  for (const Publication& parked : parked_in(Outbox(store, "billing/default")))
    CHECK(parked.attempts == 1);
}

TEST_CASE_METHOD(ConsumerFixture,
                 "a dead letter leaves the inbox only once its topic has taken it") {
  const auto topic = std::make_shared<MemoryTransport>(/*max_events=*/1);
  const Handler rejects_odd = [](const EventView& event, UnitOfWork& work) {
    bill(event, work);
    return event.position.value % 2 == 1 ? Outcome::rejected("odd\none") : Outcome::accepted();
  };
  push(1, "aaaa");
  const auto consumer = start(rejects_odd, {.retry = quick_retries, .dead_letters = topic});
  wait_until([&] { return bills() == Texts{"2"} && consumer.inbox().status()->dead == 1; });

  const RecordedEvent first = topic->receive(patiently()).value().event;
  CHECK(first.id == "1");
  CHECK(std::ranges::equal(
      first.attributes,
      std::vector<AttributeView>{{"stelahandler", "billing/default"}, {"stelaerror", "odd?one"}}));
  CHECK(topic->receive(patiently()).value().event.data == "3");
  wait_until([&] { return bills() == Texts{"2", "4"}; });
}

TEST_CASE_METHOD(ConsumerFixture, "a dead letter that is put back on the topic is handled") {
  const auto topic = std::make_shared<MemoryTransport>();
  push(1, "aa");
  const auto consumer = start(failing_on("1"), {.retry = quick_retries, .dead_letters = topic});
  const RecordedEvent letter = topic->receive(patiently()).value().event;
  wait_until([&] { return bills() == Texts{"2"}; });
  is_mended = true;
  queue->push(letter);
  queue->push(letter);
  wait_until([&] { return queue->acknowledged() == 4; });
  CHECK(bills() == Texts{"2", "1"});
}

TEST_CASE_METHOD(ConsumerFixture,
                 "a handler that rejects everything does not empty the topic into dead letters") {
  const auto topic = std::make_shared<MemoryTransport>();
  const Handler broken = [&](const EventView& event, UnitOfWork& work) {
    bill(event, work);
    return is_mended ? Outcome::accepted() : Outcome::rejected("bad deploy");
  };
  const auto consumer = start(broken, {.retry = quick_retries, .dead_letters = topic});
  for (int number = 1; number <= 2; ++number) {
    push(number, std::to_string(number));
    REQUIRE(topic->receive(patiently()));
    wait_until([&] { return consumer.inbox().status()->dead == 0; });
  }
  push(3, "cdefg");
  wait_until([&] { return consumer.inbox().status()->outage_since.has_value(); });
  is_mended = true;
  wait_until([&] { return bills().size() == 5; });
  CHECK(topic->take().empty());
}

TEST_CASE_METHOD(ConsumerFixture, "a copy of a skipped message does not follow its successors") {
  push(1, "aa");
  push(1, "aa");
  CHECK(consume(failing_on("1")).held == 3);
  Outbox(store, "billing/default").skip_all().value();
  CHECK(consume(bill).undelivered() == 0);
  CHECK(bills() == Texts{"2"});
}

TEST_CASE_METHOD(ConsumerFixture, "parking is bounded, and the rest stays with the broker") {
  push(1, std::string(100, 'a'));
  const ConsumerOptions options{
      .retry = quick_retries, .max_unacknowledged = 5, .max_parked_bytes = 2000};
  for (int run = 0; run < 2; ++run) {
    const auto consumer = start(failing_on("1", Outcome::rejected("poison")), options);
    wait_until([&] {
      return consumer.status()->unacknowledged == 5 &&
             consumer.inbox().status()->last_error.starts_with("max_parked_bytes");
    });
    CHECK(queue->acknowledged() < 15);
  }
  const auto consumer = start(bill, options);
  consumer.inbox().redrive_all().value();
  wait_until([&] { return queue->acknowledged() == 100; });
  consumer.drain(patiently()).value();
  CHECK(bills() == numbers(1, 100));
}
