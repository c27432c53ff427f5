#include <atomic>
#include <latch>
#include <random>
#include <thread>

#include "support/bank.hpp"

using namespace stela;
using namespace stela::testing;

namespace {

constexpr Table<int> counts{"counts"};

Texts rows_of(auto&& from, KeyRange range = {}) {
  Texts rows;
  counts
      .scan(from, range,
            [&](std::string_view key, int count) {
              rows.push_back(std::string(key) + '=' + std::to_string(count));
            })
      .value();
  return rows;
}

void put_count(const Store& store, std::string_view key, int count) {
  transact(store, [&](UnitOfWork& work) { counts.put(work, key, count); }).value();
}

TransactionBody transfer(const Repository<Account>& accounts, int from, int to,
                         std::int64_t cents) {
  return [=](UnitOfWork& work) {
    work.execute(accounts, std::to_string(from), Withdraw{cents}).value();
    work.execute(accounts, std::to_string(to), Deposit{cents}).value();
  };
}

}  // namespace

TEST_CASE("a unit of work commits aggregates, rows and messages together, or none of them") {
  const Store store = memory_store();
  const Repository<Account> accounts(store);
  accounts.execute("1", Deposit{100}).value();
  const auto move = [&](std::int64_t cents) {
    return transact(store, [&](UnitOfWork& work) {
      work.execute(accounts, "2", Deposit{cents}).value();
      counts.update(work, "transfers", [](int& count) { ++count; });
      work.publish({.type = "TransferMade"});
      return work.execute(accounts, "1", Withdraw{cents});
    });
  };
  CHECK(code_of(move(101)) == ErrorCode::refused);
  CHECK(store.position() == 1);
  CHECK(move(60).value() == 4);
  CHECK(types_of(events_of(store, {.from = 2})) == Texts{"Deposited", "TransferMade", "Withdrawn"});
  CHECK(store.version("message-TransferMade").value() == 1);
  CHECK(rows_of(store) == Texts{"transfers=1"});
  CHECK(code_of(accounts.execute("1", Withdraw{41})) == ErrorCode::refused);
}

TEST_CASE("a unit of work reads its own writes") {
  const Store store = memory_store();
  const Repository<Account> accounts(store);
  for (const char* key : {"a", "c", "e"}) put_count(store, key, 1);
  store.append("account-1", 0, deposited(1)).value();

  UnitOfWork work(store);
  work.append("account-1", 1, deposited(10));
  const auto account = work.load(accounts, "1").value();
  work.execute(accounts, "1", Deposit{100}).value();
  work.append("account-1", Expect::any, deposited(1000));
  CHECK(account->cents == 1111);
  std::vector<Version> versions;
  CHECK(work.read("account-1", [&](const EventView& event) { versions.push_back(event.version); })
            .value() == 4);
  CHECK(versions == std::vector<Version>{1, 2, 3, 4});

  counts.put(work, "b", 2);
  counts.put(work, "c", 3);
  counts.erase(work, "a");
  CHECK(counts.get(work, "a").value() == std::nullopt);
  CHECK(rows_of(work) == Texts{"b=2", "c=3", "e=1"});
  counts.put(work, "f", 4);
  CHECK(rows_of(work, {.from = "d"}) == Texts{"e=1", "f=4"});
  CHECK(rows_of(store) == Texts{"a=1", "c=1", "e=1"});

  work.commit().value();
  CHECK(account.version() == 4);
  CHECK(rows_of(store) == Texts{"b=2", "c=3", "e=1", "f=4"});
}

TEST_CASE("a unit of work fails if what it read has changed, and only then") {
  const Store store = memory_store();
  const Repository<Account> accounts(store);
  for (const char* key : {"a", "b1", "b3", "c1", "c3"}) put_count(store, key, 1);

  UnitOfWork work(store);
  work.load(accounts, "1").value();
  work.read("log", [](const EventView&) {}).value();
  counts.get(work, "a").value();
  counts.get(work, "absent").value();
  rows_of(work, {.prefix = "b"});
  counts.scan(work, {.prefix = "c"}, [](std::string_view, int) { return false; }).value();
  work.append("result", Expect::any, event_with(""));

  const auto append_to = [&](const char* stream) {
    return [&, stream] { store.append(stream, 0, deposited(1)).value(); };
  };
  const auto put = [&](const char* key) { return [&, key] { put_count(store, key, 2); }; };
  const std::vector<std::pair<std::function<void()>, bool>> changes{
      {append_to("account-1"), true},
      {append_to("log"), true},
      {put("a"), true},
      {put("absent"), true},
      {put("b1"), true},
      {put("b2"), true},
      {put("b4"), true},
      {put("c0"), true},
      {[&] { store.commit(Commit().erase("counts", "b3")).value(); }, true},
      {put("c2"), false},
      {put("d"), false},
      {append_to("account-2"), false},
      {append_to("result"), false}};
  const auto& [change, conflicts] = changes[GENERATE(range(0, 13))];
  change();
  CHECK(code_of(work.commit()) == (conflicts ? std::optional(ErrorCode::conflict) : std::nullopt));
}

TEST_CASE("transact repeats an error that rested on stale reads, and no other") {
  const Store store = memory_store();
  int runs = 0;
  CHECK(transact(store, [&](UnitOfWork& work) -> Result<void> {
    if (counts.get(work, "ready").value()) return {};
    put_count(store, "ready", ++runs);
    return refuse("not ready");
  }));
  CHECK(runs == 1);

  runs = 0;
  CHECK(code_of(transact(store, [&](UnitOfWork& work) {
          ++runs;
          work.append("s", 5, event_with(""));
        })) == ErrorCode::conflict);
  CHECK(runs == 1);

  runs = 0;
  const auto always_stale = [&](UnitOfWork& work) {
    counts.get(work, "n").value();
    put_count(store, "n", ++runs);
  };
  CHECK(code_of(transact(store, always_stale, {.max_attempts = 4})) == ErrorCode::conflict);
  CHECK(runs == 4);
}

TEST_CASE("work that has taken in an aggregate is not repeated, which would change it twice") {
  const Store store = memory_store();
  const Repository<Wallet> wallets(store);
  const auto wallet = wallets.load("1").value();
  CHECK(code_of(transact(store, [&](UnitOfWork& work) {
          wallet->deposit(100);
          work.save(wallet);
          if (!counts.get(work, "n").value()) put_count(store, "n", 1);
        })) == ErrorCode::conflict);
  CHECK(wallets.save(wallet)->version == 1);
  CHECK(balance(store, "1") == 100);
}

TEST_CASE("accepted asynchronous work waits for a full queue, and completes on the executor") {
  std::mutex mutex;
  std::vector<std::function<void()>> tasks;
  const Store store = memory_store({.executor = [&](std::function<void()> task) {
    const std::lock_guard lock(mutex);
    tasks.push_back(std::move(task));
  }});
  const Event large = event_with(std::string(200'000, 'x'));
  int succeeded = 0;
  for (int job = 0; job < 20; ++job) {
    transact_async(
        store, [&](UnitOfWork& work) { work.publish(large); },
        [&](const Result<Position>& done) { succeeded += done ? 1 : 0; })
        .value();
  }
  CHECK(store.wait_for(20, patiently()).value() == 20);
  CHECK(succeeded == 0);
  store.close().value();
  for (const auto& task : std::exchange(tasks, {})) task();
  CHECK(succeeded == 20);
}

TEST_CASE("misuse of a unit of work is an error that stores nothing") {
  const Store store = memory_store();
  const Repository<Account> accounts(store);
  const Repository<Account> elsewhere(memory_store());
  const std::vector<std::function<void(UnitOfWork&)>> misuses{
      [](UnitOfWork& work) { work.put("stela.cursors", "billing", ""); },
      [](UnitOfWork& work) { work.put("", "key", ""); },
      [](UnitOfWork& work) { work.append("bad\nname", 0, event_with("")); },
      [](UnitOfWork& work) { static_cast<void>(work.commit()); },
      [&](UnitOfWork& work) { work.load(elsewhere, "1").value(); },
      [&](UnitOfWork& work) { work.load(Repository<Wallet>(store), "1").value(); },
      [&](UnitOfWork&) { accounts.execute("2", Deposit{1}).value(); },
      [&](UnitOfWork& work) { work.save(accounts.load("1").value()); },
      [](UnitOfWork& work) {
        const ContextScope other({.tenant = "acme"});
        work.publish({.type = "Leak"});
      }};
  for (const auto& misuse : misuses) {
    CHECK(code_of(transact(store, [&](UnitOfWork& work) {
            work.execute(accounts, "1", Deposit{1}).value();
            misuse(work);
          })) == ErrorCode::bad_input);
  }
  CHECK(store.position() == 0);
}

TEST_CASE("of threads that claim one unique value, one gets it") {
  const Store store = memory_store();
  constexpr Unique emails{"emails"};
  std::atomic<int> won = 0;
  std::atomic<int> lost = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int user = 0; user < 8; ++user) {
      threads.emplace_back([&, user] {
        for (int value = 0; value < 100; ++value) {
          const auto claimed = transact(store, [&](UnitOfWork& work) {
            work.append("user-" + std::to_string(user), Expect::any, event_with(""));
            return emails.claim(work, std::to_string(value), std::to_string(user));
          });
          won += claimed.has_value();
          lost += code_of(claimed) == ErrorCode::duplicate;
        }
      });
    }
  }
  CHECK(won == 100);
  CHECK(lost == 700);
  CHECK(store.position() == 100);

  const std::string owner = emails.owner(store, "0")->value();
  transact(store, [&](UnitOfWork& work) { emails.release(work, "0", "a stranger"); }).value();
  CHECK(transact(store, [&](UnitOfWork& work) { return emails.claim(work, "0", owner); }));
  transact(store, [&](UnitOfWork& work) { emails.release(work, "0", owner); }).value();
  CHECK(emails.owner(store, "0").value() == std::nullopt);
}

TEST_CASE("16 threads move money between accounts, and the total stays the same") {
  const TempFolder folder;
  const Store store =
      open_store(folder, {.durability = GENERATE(Durability::durable, Durability::buffered)});
  const Repository<Account> accounts(store, {.max_cached = 4, .snapshot_every = 20});
  constexpr int count = 6;
  for (int id = 0; id < count; ++id) accounts.execute(std::to_string(id), Deposit{100}).value();

  std::atomic<std::uint64_t> moved = 0;
  std::atomic<int> failed = 0;
  std::latch unfinished(16 * 100);
  const auto note = [&](const Result<Position>& done) {
    moved += done ? 1 : 0;
    failed += !done && done.error().code != ErrorCode::refused;
    unfinished.count_down();
  };
  const bool asynchronously = GENERATE(false, true);
  std::vector<std::jthread> threads;
  threads.reserve(16);
  for (unsigned seed = 1; seed <= 16; ++seed) {
    threads.emplace_back([&, seed] {
      std::mt19937 random(seed);
      const auto below = [&](int limit) {
        return std::uniform_int_distribution(0, limit - 1)(random);
      };
      for (int round = 0; round < 100; ++round) {
        const TransactionBody body = transfer(accounts, below(count), below(count), 1 + below(60));
        asynchronously ? transact_async(store, body, note).value() : note(transact(store, body));
      }
    });
  }
  unfinished.wait();

  CHECK(failed == 0);
  CHECK(moved > 500);
  CHECK(store.position() == count + 2 * moved);
  std::int64_t total = 0;
  for (int id = 0; id < count; ++id) {
    const std::int64_t cents = balance(store, std::to_string(id));
    CHECK(cents >= 0);
    CHECK(accounts.load(std::to_string(id)).value()->cents == cents);
    total += cents;
  }
  CHECK(total == count * 100);
}

TEST_CASE("a dynamic consistency boundary holds under contention") {
  const Store store = memory_store();
  const Query course{{.types = {"Enrolled"}, .tags = {"course:1"}}};
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&, thread] {
        for (int student = 0; student < 20; ++student) {
          static_cast<void>(transact(store, [&](UnitOfWork& work) -> Result<void> {
            work.append("student-" + std::to_string(thread), Expect::any,
                        Event{.type = "Enrolled", .tags = {"course:1"}});
            int enrolled = 0;
            work.read(course, [&](const EventView&) { ++enrolled; }).value();
            return enrolled > 50 ? refuse("the course is full") : Result<void>();
          }));
        }
      });
    }
  }
  CHECK(store.position() == 50);
}
