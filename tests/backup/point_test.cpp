#include <stela/consume/projection.hpp>
#include <stela/consume/subscription.hpp>
#include <stela/removal/removal.hpp>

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

void bill_orders(const Store& store) {
  Subscription::start(store, "bill", bill, {.category = "order"})->drain(patiently()).value();
}

std::size_t count_effects(const Store& store) {
  return keys_of(store, global_table("stela.effects")).value().size();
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
  CHECK(restored({.until_commit_time = seconds_after_epoch(1005)}).position() == 1500);
  CHECK(restored({.until_commit_time = seconds_after_epoch(1005) - Time::duration(1)}).position() ==
        1200);

  const std::string other = folder / "other";
  CHECK_THAT(message_of(restore(backups, other, {.until_position = 1001})),
             Contains("until 999 or 1002"));
  CHECK_THAT(message_of(restore(backups, other, {.until_position = 2403})),
             Contains("ends at position 2400"));
  CHECK_FALSE(restore(backups, other, {.until_commit_time = seconds_after_epoch(2000)}));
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
  CHECK_FALSE(restore(backups, target, {.until_commit_time = seconds_after_epoch(1005)}));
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
  for (const int first : {1, 4}) {
    for (int number = first; number < first + 3; ++number) {
      add(store, number % 2 == 0 ? "order-even" : "order-odd", std::to_string(number));
    }
    bill_orders(store);
  }
  back_up(store, backups).value();
  for (std::uint64_t last = 1; last <= 12; ++last) {
    INFO(last);
    const Store copy = restored({.until_position = last});
    bill_orders(copy);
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

TEST_CASE_METHOD(Shelved, "a restore names what an erasure could not reach") {
  const Repository<Account> accounts(store);
  for (const char* id : {"1", "2"}) accounts.execute(id, Deposit{5}).value();
  Projection::start(store, Totals())->wait_for(2).value();
  const bool has_removals = GENERATE(false, true);
  if (has_removals) rewrite(store, Rewrite::Fate::removed, 1);
  back_up(store, backups).value();
  accounts.execute("2", Deposit{5}).value();
  erase(store, {.streams = {"account-2"}}).value();
  back_up(store, backups).value();

  CHECK_THAT(joined(restore(backups, target, {.backup = 1}).value().notes),
             Contains(has_removals ? "\"totals\" may still hold" : "\"totals\" held erased data") &&
                 Contains("erasure of stream \"account-2\" reached position 3"));
  CHECK(restore(backups, folder / "newest").value().notes.empty());
}

TEST_CASE_METHOD(Shelved, "a restore does not pass for undoing a later removal") {
  add(store, "cart", "1");
  now = seconds_after_epoch(1001);
  back_up(store, backups).value();
  add(store, "other", "2");
  now = seconds_after_epoch(1010);
  GENERATE(false, true) ? delete_stream(store, "cart").value()
                        : truncate(store, {.stream = "cart", .before_version = 2}).value();
  now = seconds_after_epoch(1020);
  if (GENERATE(false, true)) add(store, "other", "3");
  back_up(store, backups).value();

  for (RestoreOptions point : {RestoreOptions{.until_commit_time = seconds_after_epoch(1005)},
                               RestoreOptions{.until_position = 2}}) {
    CHECK_THAT(message_of(restore(backups, target, point)),
               Contains("cannot undo") && Contains("\"cart\"") && Contains("backup 1 is from"));
    point.backup = 2;
    CHECK_THAT(joined(restore(backups, target, point).value().notes), Contains("does not undo"));
    fs::remove_all(target);
  }
  CHECK_THAT(
      joined(restore(backups, target, {.until_commit_time = seconds_after_epoch(1015)})->notes),
      Contains("stay removed") && !Contains("does not undo"));
}

TEST_CASE_METHOD(Shelved, "a restore does not take a removed subscription's work for a new one's") {
  for (const char* number : {"1", "2"}) add(store, "order-1", number);
  bill_orders(store);
  Outbox(store, "bill").remove().value();
  bill_orders(store);
  back_up(store, backups).value();
  const Store copy = restored({.until_position = 4});
  bill_orders(copy);
  CHECK(payloads(events_in(copy, "bills")) == Texts{"1", "2", "1", "2"});
}

TEST_CASE_METHOD(Shelved, "retention takes the notes of handlers' work, also behind kept events") {
  add(store, "kept", "0");
  for (const char* stream : {"order-1", "cart", "order-1"}) {
    add(store, stream, "1");
    bill_orders(store);
  }
  REQUIRE(count_effects(store) == 2);
  delete_stream(store, "cart").value();
  CHECK(count_effects(store) == 1);
  truncate(store, {.all_streams = true, .committed_before = seconds_after_epoch(2000)}).value();
  CHECK(count_effects(store) == 0);
}

TEST_CASE_METHOD(Shelved, "retention keeps the notes of work that overtook a dead letter") {
  std::atomic<bool> is_mended = false;
  const auto picky_bill = [&](const EventView& event, UnitOfWork& work) {
    bill(event, work);
    return event.data == "1" && !is_mended ? Outcome::rejected("poison") : Outcome::accepted();
  };
  const auto drain = [&](const Store& from) {
    const SubscriptionOptions options{
        .category = "order", .ordering = Ordering::none, .retry = quick_retries};
    Subscription::start(from, "bill", picky_bill, options)->drain(patiently()).value();
  };
  const auto redrive = [&] {
    is_mended = true;
    Outbox(store, "bill").redrive_all().value();
    drain(store);
  };
  for (const char* number : {"1", "2"}) add(store, "order-1", number);
  drain(store);
  add(store, "cart", "removed");
  drain(store);
  REQUIRE(store.position() == 4);
  const bool is_redriven_first = GENERATE(false, true);
  if (is_redriven_first) redrive();
  REQUIRE(delete_stream(store, "cart")->events == 1);
  if (!is_redriven_first) redrive();
  back_up(store, backups).value();

  const Store copy = restored({.until_position = 4});
  drain(copy);
  CHECK(payloads(events_in(copy, "bills")) == Texts{"2", "1"});
}

}  // namespace
}  // namespace stela::testing
