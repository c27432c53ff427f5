#include <stela/projection.hpp>
#include <stela/removal.hpp>
#include <stela/subscription.hpp>

#include "backup/fixture.hpp"
#include "consume/consumer_fixture.hpp"
#include "store/tables.hpp"

namespace stela::testing {
namespace {

struct Totals {
  static constexpr auto name = "totals";
  static constexpr auto version = 1;
  using Events = stela::Events<Deposited>;
  static constexpr Table<std::int64_t> cents{"cents"};

  static void apply(const Deposited& event, const EventView& at, Rows& rows) {
    cents.update(rows, at.stream, [&](std::int64_t& total) { total += event.cents(); });
  }
};

/// Records what it accepts, and rejects the payload "poison".
struct Picky final : Transport {
  Journal accepted;

  Destination destination() const override { return {"picky", ""}; }
  void send(std::span<Message> batch, std::stop_token /*stop*/) override {
    for (Message& message : batch) {
      const bool is_poison = message.event.data == "poison";
      message.outcome = is_poison ? Outcome::rejected("poison") : Outcome::accepted();
      if (!is_poison) accepted.add(message.event.data);
    }
  }
};

void add(const Store& store, std::string_view stream, const std::string& data) {
  store.append(stream, Expect::any, event_with(data)).value();
}

TEST_CASE_METHOD(Shelved, "a restore stops between two commits, by position or by commit time") {
  for (int second = 1; second <= 8; ++second) {
    now = seconds_after_epoch(1000 + second);
    fill(store, 100);
    if (second % 4 == 0) back_up(store, backups).value();
  }
  for (const std::uint64_t last : {0, 3, 1023, 1026, 1200, 2397}) {
    const Store copy = restored({.until_position = last});
    CHECK(contents(copy) == (last == 0 ? Texts() : contents(store, {.to = last})));
    CHECK(copy.info().forked_after == last);
    fill(copy, 400);
    CHECK(copy.verify());
  }
  CHECK(restored({.until_time = seconds_after_epoch(1005)}).position() == 1500);
  CHECK(restored({.until_time = seconds_after_epoch(1005) - Time::duration(1)}).position() == 1200);

  const std::string other = folder / "other";
  CHECK_THAT(message_of(restore(backups, other, {.until_position = 1001})),
             Contains("until 999 or 1002"));
  CHECK_THAT(message_of(restore(backups, other, {.until_position = 2403})),
             Contains("ends at position 2400"));
  CHECK_FALSE(restore(backups, other, {.until_time = seconds_after_epoch(2000)}));
  CHECK_FALSE(restore(backups, other, {.backup = 1, .until_position = 1203}));
  CHECK(restore(backups, other, {.until_position = 3})->backup.number == 1);
}

TEST_CASE_METHOD(Shelved, "a restore refuses a point before a write to a user's table") {
  add(store, "s", "1");
  store.commit(Commit().append("s", 1, event_with("2")).put("notes", "k", "v")).value();
  add(store, "s", "3");
  now = seconds_after_epoch(1010);
  store.commit(Commit().erase("other", "k")).value();
  add(store, "s", "4");
  back_up(store, backups).value();

  CHECK_THAT(message_of(restore(backups, target, {.until_position = 1})),
             Contains("\"other\" (with 1 more)") && Contains("until position 3"));
  CHECK_FALSE(restore(backups, target, {.until_position = 2}));
  CHECK_FALSE(restore(backups, target, {.until_time = seconds_after_epoch(1005)}));
  CHECK(restored({.until_position = 3}).get("notes", "k").value() == "v");
}

TEST_CASE_METHOD(Shelved, "a restore keeps what retention left, and stops only after it") {
  fill(store, 500);
  rewrite(store, Rewrite::Fate::erased, 600, "a-1");
  rewrite(store, Rewrite::Fate::removed, 1200, "a-");
  back_up(store, backups).value();
  CHECK_THAT(message_of(restore(backups, target, {.until_position = 900})),
             Contains("up to position 1199"));
  const Store copy = restored({.until_position = 1302});
  CHECK(contents(copy) == contents(store, {.to = 1302}));
  CHECK(count_removed(copy).value() == 800);
}

TEST_CASE_METHOD(Shelved, "after a restore to a point, a relay skips nothing") {
  const auto picky = std::make_shared<Picky>();
  const auto drain = [&](const Store& from) {
    return Relay::start(from, "out", picky, {.retry = quick_retries})->drain(patiently()).value();
  };
  add(store, "a", "poison");
  add(store, "b", "2");
  add(store, "a", "held");
  add(store, "b", "poison");
  add(store, "c", "5");
  REQUIRE(drain(store).dead == 2);
  back_up(store, backups).value();
  picky->accepted.take();

  const Store copy = restored({.until_position = 2});
  CHECK(Outbox(copy, "out").publication(2)->state == PublicationState::published);
  add(copy, "b", "new 3");
  add(copy, "c", "new 4");
  CHECK(Outbox(copy, "out").publication(3)->state == PublicationState::pending);
  const RelayStatus status = drain(copy);
  CHECK(picky->accepted.take() == Texts{"new 3", "new 4"});
  CHECK(status.dead == 1);
  CHECK(status.held == 0);
}

TEST_CASE_METHOD(Shelved, "after a restore to any point, a subscription's work is done once") {
  const auto drain = [](const Store& from) {
    Subscription::start(from, "bill", bill, {.category = "order"})->drain(patiently()).value();
  };
  for (const int first : {1, 4}) {
    for (int number = first; number < first + 3; ++number) {
      add(store, number % 2 == 0 ? "order-even" : "order-odd", std::to_string(number));
    }
    drain(store);
  }
  back_up(store, backups).value();
  for (std::uint64_t last = 1; last <= 12; ++last) {
    INFO(last);
    const Store copy = restored({.until_position = last});
    drain(copy);
    Texts bills = payloads(events_in(copy, "bills"));
    std::ranges::sort(bills);
    const auto orders = copy.version("order-odd")->value + copy.version("order-even")->value;
    CHECK(bills == numbers(1, static_cast<int>(orders)));
  }
}

TEST_CASE_METHOD(Shelved, "after a restore to a point, an inbox knows only the work that stands") {
  const auto queue = std::make_shared<Queue>();
  for (const char* number : {"1", "2", "3"}) queue->push(numbered(number, "s"));
  const auto consume = [&](const Store& into) {
    Consumer::start(into, "billing", queue, bill)->drain(patiently()).value();
  };
  consume(store);
  back_up(store, backups).value();
  const Store copy = restored({.until_position = 1});
  queue->rewind();
  consume(copy);
  CHECK(payloads(events_in(copy, "bills")) == Texts{"1", "2", "3"});
}

TEST_CASE_METHOD(Shelved, "after a restore to a point, no snapshot, key or projection is ahead") {
  {
    const Repository<Account> accounts(store, {.snapshot_every = 2});
    const Projection totals = Projection::start(store, Totals()).value();
    for (int number = 1; number <= 9; ++number) {
      accounts.execute("1", Deposit{number}, {.idempotency_key = std::to_string(number)}).value();
    }
    totals.wait_for(9).value();
  }
  set_closed(store, {"", "account-1"}, true, {}).value();
  back_up(store, backups).value();

  const Store copy = restored({.until_position = 3});
  const Repository<Account> accounts(copy, {.snapshot_every = 2});
  CHECK(accounts.load("1").value()->cents == 6);
  CHECK(accounts.execute("1", Deposit{3}, {.idempotency_key = "3"})->repeated);
  CHECK_FALSE(accounts.execute("1", Deposit{5}, {.idempotency_key = "5"})->repeated);
  const Projection totals = Projection::start(copy, Totals()).value();
  totals.wait_for(4).value();
  CHECK(Totals::cents.get(totals, "account-1").value() == 11);
}

TEST_CASE_METHOD(Shelved, "no restore brings back what the newest backup knows to be erased") {
  add(store, "ann", "a secret");
  add(store, "bob", "public");
  back_up(store, backups).value();
  add(store, "ann", "another secret");
  erase(store, {.streams = {"ann"}}).value();
  back_up(store, backups).value();

  const auto options =
      GENERATE(RestoreOptions{.backup = 1}, RestoreOptions{.backup = 1, .until_position = 1},
               RestoreOptions{.backup = 2, .until_position = 2});
  const Store copy = restored(options);
  const auto events = events_in(copy, "ann");
  REQUIRE(types_of(events) == Texts{"stela.erased", "stela.erasure"});
  CHECK(events[1].data == R"({"versions":[[1,1]]})");
  CHECK(copy.info().forked_after == options.until_position.value_or(2));
  for (const auto& [name, bytes] : files_in(target))
    CHECK(bytes.find("secret") == std::string::npos);
}

TEST_CASE_METHOD(Shelved, "retention takes the notes of handlers' work with the events") {
  add(store, "order-1", "1");
  Subscription::start(store, "bill", bill, {.category = "order"})->drain(patiently()).value();
  REQUIRE(keys_of(store, global_table("stela.effects"))->size() == 1);
  truncate(store, {.before_time = seconds_after_epoch(2000)}).value();
  CHECK(keys_of(store, global_table("stela.effects"))->empty());
}

}  // namespace
}  // namespace stela::testing
