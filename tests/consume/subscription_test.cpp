#include <atomic>
#include <future>
#include <latch>
#include <random>
#include <thread>

#include <stela/consume/projection.hpp>
#include <stela/consume/subscription.hpp>

#include "consume/fixture.hpp"
#include "support/simulated_disk.hpp"

using namespace stela;
using namespace stela::testing;

namespace {

void append_numbers(const Store& store, int first, int last) {
  for (const std::string& number : numbers(first, last)) {
    store.append("s" + number.substr(0, 1), Expect::any, event_with(number)).value();
  }
}

RelayStatus drain(const Subscription& subscription) {
  return subscription.drain(patiently()).value();
}

}  // namespace

TEST_CASE("from a checkpoint at 10, 11 comes next, and none is skipped at the switch to live") {
  const TempFolder folder;
  Journal journal;
  {
    const Store store = open_store(folder);
    append_numbers(store, 1, 10);
    drain(Subscription::start(store, "mailer", journal.payloads()).value());
    append_numbers(store, 11, 30);
  }
  CHECK(journal.take() == numbers(1, 10));

  const Store store = open_store(folder, {.durability = Durability::buffered});
  std::jthread writer([&] { append_numbers(store, 31, 5000); });
  const auto subscription = Subscription::start(store, "mailer", journal.payloads()).value();
  writer.join();
  drain(subscription);
  CHECK(journal.take() == numbers(11, 5000));
  CHECK(code_of(Subscription::start(store, "mailer", journal.payloads())) == ErrorCode::in_use);
}

TEST_CASE("a filter that matches none of five events still moves the checkpoint") {
  const TempFolder folder;
  Journal journal;
  const SubscriptionOptions options{.types = {"Rare"}};
  {
    const Store store = open_store(folder);
    const auto subscription =
        Subscription::start(store, "rare", journal.payloads(), options).value();
    append_numbers(store, 1, 5);
    wait_until([&] { return subscription.status()->cursor == 5; });
  }
  const Store store = open_store(folder);
  CHECK(Outbox(store, "rare").status()->cursor == 5);
  const auto subscription = Subscription::start(store, "rare", journal.payloads(), options).value();
  store.append("s", 0, Event{.type = "Rare", .data = "match"}).value();
  drain(subscription);
  CHECK(journal.take() == Texts{"match"});
}

TEST_CASE("a subscription starts at a position, a time or now, and filters in every way") {
  const Store store = memory_store();
  const auto add = [&](const char* stream, const char* type, Texts tags, const char* tenant) {
    const auto next = static_cast<std::int64_t>(store.position().value + 1);
    const Event event{.type = type,
                      .data = std::to_string(next),
                      .time = seconds_after_epoch(next),
                      .tags = std::move(tags)};
    store.append(stream, Expect::any, event, {.context = {.tenant = tenant}}).value();
  };
  add("order-1", "Placed", {"eu"}, "");
  add("orders-1", "Placed", {}, "");
  add("order-10", "Paid", {"eu", "card"}, "");
  add("order-1", "Paid", {"card"}, "acme");
  const auto seen = [&](SubscriptionOptions options, const Store& handle) {
    Journal journal;
    drain(Subscription::start(handle, journal.payloads(), std::move(options)).value());
    return journal.take();
  };
  CHECK(seen({.start = Position(3)}, store) == Texts{"3", "4"});
  CHECK(seen({.start = seconds_after_epoch(2)}, store) == Texts{"2", "3", "4"});
  CHECK(seen({.start = FromNow()}, store).empty());
  CHECK(seen({.stream = "order-1"}, store) == Texts{"1"});
  CHECK(seen({.category = "order"}, store) == Texts{"1", "3", "4"});
  CHECK(seen({.types = {"Paid"}}, store) == Texts{"3", "4"});
  CHECK(seen({.tags = {"eu", "card"}}, store) == Texts{"3"});
  CHECK(seen({.query = {{.types = {"Placed"}, .tags = {"eu"}}, {.tags = {"card"}}}}, store) ==
        Texts{"1", "3", "4"});
  CHECK(seen({.tenant = ""}, store) == Texts{"1", "2", "3"});
  CHECK(seen({}, *store.for_tenant("acme")) == Texts{"4"});
  CHECK(Outbox::names(store)->empty());
  CHECK(code_of(Subscription::start(*store.for_tenant("acme"), "named", [](const EventView&) {})) ==
        ErrorCode::bad_input);
}

TEST_CASE("a handler that fails is retried, holds back its stream, and ends as a dead letter") {
  const Store store = memory_store();
  Journal journal;
  std::atomic<bool> is_mended = false;
  const auto handler = [&](const EventView& event, UnitOfWork& work) {
    work.append("effects", Expect::any, Event{.type = "Effect", .data = std::string(event.data)});
    if (event.data != "1" || is_mended) return;
    journal.add(std::to_string(work.attempt()));
    throw std::runtime_error("poison");
  };
  store
      .commit(Commit()
                  .append("a", 0, {event_with("1"), event_with("2")})
                  .append("b", 0, event_with("3")))
      .value();
  const auto subscription = Subscription::start(store, "effects", handler,
                                                {.types = {"Happened"}, .retry = quick_retries})
                                .value();
  const RelayStatus status = drain(subscription);
  CHECK(journal.take() == Texts{"1", "2", "3"});
  CHECK(status.dead == 1);
  CHECK(status.held == 1);
  CHECK_THAT(status.last_error, Catch::Contains("poison"));

  is_mended = true;
  CHECK(subscription.redrive_all().value() == 1);
  drain(subscription);
  CHECK(payloads(events_in(store, "effects")) == Texts{"3", "1", "2"});
}

TEST_CASE("a typed handler gets upcast events, in their context") {
  const Store store = memory_store();
  const Repository<Account> accounts(store);
  const Context context{.tenant = "acme", .principal = "ann", .traceparent = "00-trace"};
  store.append("import", 0, {opened("Ann"), event<bank::DepositedV1>({.euros = 2})}, {context})
      .value();
  Upcasters upcasters;
  upcasters.add<bank::DepositedV1>(
      [](const auto& old) { return Upcast{deposited(old.euros() * 99), deposited(old.euros())}; });
  upcasters.current("Deposited", 2);
  const auto mirror = on<Deposited>([&](const Deposited& deposit, UnitOfWork& work) {
    return work.execute(accounts, "mirror", Deposit{deposit.cents()});
  });
  drain(Subscription::start(store, "mirror", mirror,
                            {.stream = "import", .tenant = "acme", .upcasters = upcasters})
            .value());

  const auto events = events_of(store);
  REQUIRE(events.size() == 4);
  const std::string cause = events[1].id.str() + "#2";
  CHECK(events[3].context == ContextView{.tenant = "acme",
                                         .principal = "ann",
                                         .correlation_id = cause,
                                         .causation_id = cause,
                                         .traceparent = "00-trace"});
  CHECK(balance(*store.for_tenant("acme"), "mirror") == 200);
}

TEST_CASE("an unnamed subscription follows another process's store") {
  const TempFolder folder;
  const Store writer = open_store(folder);
  const Store reader = open_store(folder, {.mode = OpenMode::read_only});
  std::promise<std::string> seen;
  const auto handler = [&](const EventView& event, UnitOfWork& work) {
    seen.set_value(std::string(event.data) + work.get("t", "k")->value());
  };
  const auto subscription = Subscription::start(reader, handler).value();
  writer.commit(Commit().append("s", 0, event_with("live")).put("t", "k", " row")).value();
  CHECK(seen.get_future().get() == "live row");
  CHECK(drain(subscription).undelivered() == 0);
  CHECK(code_of(Subscription::start(reader, "named", handler)) == ErrorCode::read_only);
}

TEST_CASE("a call that a stop has given up on commits nothing") {
  const Store store = memory_store();
  store.append("a", 0, {event_with("1"), event_with("2")}).value();
  const SubscriptionOptions options{.stream = "a"};
  const auto copy = [](const EventView& event, UnitOfWork& work) {
    work.append("copies", Expect::any, event_with(std::string(event.data)));
  };
  std::latch entered(1);
  std::latch released(1);
  std::weak_ptr<int> hung_handler;
  {
    const auto alive = std::make_shared<int>();
    hung_handler = alive;
    const auto hanging = [&, alive](const EventView& event, UnitOfWork& work) {
      entered.count_down();
      released.wait();
      copy(event, work);
    };
    const auto first = Subscription::start(store, "copier", hanging, options).value();
    entered.wait();
    CHECK(code_of(first.stop({})) == ErrorCode::timed_out);
  }
  drain(Subscription::start(store, "copier", copy, options).value());
  released.count_down();
  wait_until([&] { return hung_handler.expired(); });
  CHECK(payloads(events_in(store, "copies")) == Texts{"1", "2"});
}

TEST_CASE("after a power loss, subscriptions and projections still count each event once") {
  struct Counter {
    std::string_view name = "counter";
    static void apply(const EventView& event, Rows& rows) {
      Table<int>{"counts"}.update(rows, event.stream, [](int& count) { ++count; });
    }
  };
  const auto copy = [](const EventView& event, UnitOfWork& work) {
    work.append("copies", Expect::any, event_with(std::string(event.data)));
  };
  const TempFolder folder;
  const auto disk = std::make_shared<SimulatedDisk>(folder.path());
  const Store store = disk->open_store({.durability = Durability::buffered}).value();
  const auto copier = Subscription::start(store, "copier", copy, {.stream = "a"}).value();
  const auto counter = Projection::start(store, Counter()).value();
  std::mt19937_64 random(1);
  for (int loss = 0; loss < 12; ++loss) {
    for (const std::string& number : numbers(loss * 40, loss * 40 + 39)) {
      store.append("a", Expect::any, event_with(number)).value();
    }
    const TempFolder left;
    disk->copy_after_power_loss(left.path(), &random);
    const Store after = open_store(left);
    drain(Subscription::start(after, "copier", copy, {.stream = "a"}).value());
    REQUIRE(payloads(events_in(after, "copies")) == payloads(events_in(after, "a")));
    const auto counted = Projection::start(after, Counter()).value();
    counted.wait_for(after.position(), patiently()).value();
    REQUIRE(Table<int>{"counts"}.get(counted, "a")->value_or(0) == after.version("a").value());
  }
}

TEST_CASE("child: a process manager that dies at random", "[.]") {
  const Store store = child_store();
  const Repository<Account> accounts(store);
  int calls_left = 20 + static_cast<int>(store.position().value * 7919 % 130);
  const auto pay_out = on<Withdrawn>([&](const Withdrawn& withdrawal, UnitOfWork& work) {
    if (--calls_left == 0) die();
    return work.execute(accounts, "payee", Deposit{withdrawal.cents()});
  });
  drain(Subscription::start(store, "payments", pay_out).value());
}

TEST_CASE("a process manager's commands happen exactly once, however often it dies") {
  const TempFolder folder;
  open_store(folder).append("account-payer", 0, std::vector(600, withdrawn(1))).value();
  int deaths = 0;
  while (run_child("child: a process manager that dies at random", folder).status == killed)
    ++deaths;
  CHECK(deaths >= 4);
  const Store store = open_store(folder);
  CHECK(balance(store, "payee") == 600);
  int marks = 0;
  store.scan("stela.handled", {}, [&](std::string_view, std::string_view) { ++marks; }).value();
  CHECK(marks == 0);
}

TEST_CASE("child: a handler that kills its process on one event", "[.]") {
  const auto handler = [](const EventView& event, UnitOfWork& work) {
    if (event.data == "2") die();
    work.put("done", event.data, "");
  };
  drain(Subscription::start(child_store(), "fatal", handler, {.retry = quick_retries}).value());
}

TEST_CASE("an event on which the handler kills its process is parked after its attempts") {
  const TempFolder folder;
  append_numbers(open_store(folder), 1, 3);
  int deaths = 0;
  while (deaths < 10 &&
         run_child("child: a handler that kills its process on one event", folder).status == killed)
    ++deaths;
  CHECK(deaths == 3);
  const Store store = open_store(folder);
  const Publication parked = Outbox(store, "fatal").publication(2).value();
  CHECK(parked.state == PublicationState::dead);
  CHECK_THAT(parked.error, Catch::Contains("process died"));
  CHECK(store.get("done", "3").value());
}
