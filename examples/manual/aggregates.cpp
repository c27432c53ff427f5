// The snippets of schemas.md, aggregates.md and reacting.md.

#include <iostream>

#include <stela/scenario.hpp>
#include <stela/stela.hpp>

#include "bank_events.hpp"
#include "require.hpp"

using bank::Deposited;
using bank::Withdrawn;

namespace {

void write_and_read(const stela::Store& store) {
  using BankEvents = stela::Events<bank::Deposited, bank::Withdrawn>;
  BankEvents::register_in(store).value();  // at every start, before the first append

  store.append("account-1", 0, stela::event<bank::Deposited>({.cents = 100})).value();

  std::int64_t balance = 0;
  const stela::Overloaded apply{[&](const bank::Deposited& event) { balance += event.cents(); },
                                [&](const bank::Withdrawn& event) { balance -= event.cents(); }};
  const stela::Version version = BankEvents::read(store, "account-1", apply).value();
  require(balance == 100 && version == 1);
}

struct Deposit {
  std::int64_t cents;
};
struct Withdraw {
  std::int64_t cents;
};

struct Account {
  static constexpr auto category = "account";  // no hyphen; its streams are account-ID
  using Events = stela::Events<Deposited, Withdrawn>;

  std::int64_t cents = 0;

  void apply(const Deposited& event) { cents += event.cents(); }
  void apply(const Withdrawn& event) { cents -= event.cents(); }

  stela::Decision<Events> decide(const Deposit& command) const {
    return stela::event<Deposited>({.cents = command.cents});  // or a list, or {} for none
  }
  stela::Decision<Events> decide(const Withdraw& command) const {
    if (command.cents > cents) return stela::refuse("insufficient funds");
    return stela::event<Withdrawn>({.cents = command.cents});
  }
};

using Accounts = stela::Repository<Account>;

void execute(const stela::Store& store, const std::string& request_id) {
  auto accounts = stela::Repository<Account>(store);
  auto done = accounts.execute("42", Deposit{500});  // a position and a version, or `refused`
  require(done->version == 1);

  for (int attempt = 0; attempt < 2; ++attempt) {
    accounts.execute("42", Withdraw{100}, {.idempotency_key = request_id}).value();
  }
  require(accounts.load("42").value()->cents == 400);
}

struct Transfer {
  std::int64_t cents = 0;
  std::string note{};
};
constexpr stela::Table<Transfer> transfers{"transfers"};

void transfer(const stela::Store& store, const Accounts& accounts, const std::string& reference) {
  auto position = stela::transact(store, [&](stela::UnitOfWork& work) {
    work.execute(accounts, "1", Withdraw{100}).value();  // a refusal ends it, and is its result
    work.execute(accounts, "2", Deposit{100}).value();
    transfers.put(work, reference, {.cents = 100});
    work.publish({.type = "TransferMade"});
  });
  require(*position == store.position() && accounts.load("2").value()->cents == 100);
}

void use_tables(const stela::Store& store, const std::string& reference) {
  stela::UnitOfWork work(store);
  transfers.update(work, reference, [](Transfer& row) { row.note = "rent"; });
  auto row = transfers.get(work, reference);  // or from a store or a projection

  stela::Unique{"emails"}.claim(work, "ann@example.com", "customer-17").value();  // or `duplicate`
  work.commit().value();
  require(row.value()->cents == 100 && row.value()->note == "rent");
}

void enrol(const stela::Store& store) {
  int students = 0;
  const auto count_students = [&](const stela::EventView&) { ++students; };

  const stela::Query course{{.types = {"Enrolled", "Left"}, .tags = {"course:7"}}};
  const stela::Position seen = store.read_all({.query = course}, count_students).value();

  stela::Commit enrolment;
  enrolment.append("student-3", stela::Expect::any, {{.type = "Enrolled", .tags = {"course:7"}}})
      .expect_no_match(course, seen);
  auto done = store.commit(enrolment);  // `conflict` if a match lies past that position
  require(done && store.commit(enrolment).error().code == stela::ErrorCode::conflict);
}

void serve_a_tenant(const Accounts& accounts) {
  const stela::ContextScope request({.tenant = "acme", .principal = "ann", .locale = "it-IT"});
  require(accounts.load("42")->version() == 0);
}

void handle(const stela::Store& store, const Accounts& accounts) {
  auto flag_large = stela::on<Withdrawn>(
      [](const Withdrawn& event, const stela::EventView& at, stela::UnitOfWork& work) {
        if (event.cents() < 100) return;
        work.publish({.type = "LargeWithdrawal", .subject = std::string(at.stream)});
      });
  {
    stela::Registration flagging = stela::before_commit(store, flag_large);
    accounts.execute("42", Withdraw{100}).value();
    require(store.version("message-LargeWithdrawal").value() == 1);
  }
  auto flags =
      stela::Subscription::start(store, "flags", flag_large, {.category = "account"}).value();
  flags.drain().value();
  require(store.version("message-LargeWithdrawal").value() == 4);
}

struct CacheWarmed {};

void listen(const stela::Store& store, const Accounts& accounts) {
  int refreshes = 0;
  const auto refresh = [&] { ++refreshes; };

  auto on_deposit = stela::listen<Deposited>(store, [&](const Deposited&) { refresh(); });
  auto on_warmed = stela::listen<CacheWarmed>(store, [&](const CacheWarmed&) { refresh(); });
  stela::notify(store, CacheWarmed{});  // any value; nothing is stored

  accounts.execute("7", Deposit{1}).value();
  require(refreshes == 2);
}

struct Deposits {
  static constexpr auto name = "deposits";
  static constexpr auto version = 1;
  using Events = stela::Events<Deposited>;
  static constexpr stela::Table<std::int64_t> totals{"totals"};

  static void apply(const Deposited& event, const stela::EventView& at, stela::Rows& rows) {
    totals.update(rows, at.stream, [&](std::int64_t& cents) { cents += event.cents(); });
  }
};

void project(const stela::Store& store, const Accounts& accounts) {
  auto deposits = stela::Projection::start(store, Deposits()).value();
  auto done = accounts.execute("42", Deposit{100}).value();
  deposits.wait_for(done.position).value();  // read your own write
  auto cents = Deposits::totals.get(deposits, "account-42").value();
  require(cents == 600);
}

void test() {
  const auto check = [](const stela::ScenarioCheck& result) { require(bool(result)); };

  const auto deposited = stela::event<Deposited>({.cents = 100});
  const auto withdrawn = stela::event<Withdrawn>({.cents = 30});

  check(stela::Scenario<Account>().given(deposited).when(Withdraw{30}).then(withdrawn));
  check(stela::Scenario<Account>().when(Withdraw{30}).then_refused("insufficient"));
  check(stela::ProjectionScenario(Deposits())
            .when("account-1", deposited)
            .then(Deposits::totals, "account-1", 100));
}

}  // namespace

int main() {
  const auto store = stela::Store::open("bank.db").value();
  write_and_read(store);
  execute(store, "request-7");
  const Accounts accounts(store);
  transfer(store, accounts, "rent-7");
  use_tables(store, "rent-7");
  enrol(store);
  serve_a_tenant(accounts);
  handle(store, accounts);
  listen(store, accounts);
  project(store, accounts);
  test();
  std::cout << "as the manual says\n";
}
