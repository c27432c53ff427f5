#include <filesystem>
#include <regex>

#include <stela/consume/subscription.hpp>
#include <stela/removal/removal.hpp>
#include <stela/store/audit.hpp>
#include <stela/store/backup.hpp>

#include "consume/consumer_fixture.hpp"
#include "format/specimen.hpp"
#include "store/files/mark.hpp"

using namespace stela;
using namespace stela::testing;
using namespace stela::testing::specimen;
using Catch::Contains;

namespace {

struct Format1 {
  TempFolder folder;

  Format1() {
    std::filesystem::copy(script("format/1"), folder.path(),
                          std::filesystem::copy_options::recursive);
  }

  Store open(OpenMode mode = OpenMode::existing) const {
    // The inbox must not forget, whenever this runs.
    const auto then = [] { return seconds_after_epoch(1'800'000'000) + std::chrono::days(21); };
    return Store::open(folder / "store", {.mode = mode, .clock = then}).value();
  }
};

}  // namespace

TEST_CASE("the newest specimen has rows in every table that the format describes") {
  const std::string tables =
      read_file(script("format/" + std::to_string(format_version) + "/tables.txt"));
  const std::string manual = read_file(script("../docs/storage.md"));
  const std::regex row(R"(\n\| `(stela\.[a-z_]+))");
  int described = 0;
  for (std::sregex_iterator found(manual.begin(), manual.end(), row), end; found != end; ++found) {
    CHECK_THAT(tables, Contains(found->str(1)));
    ++described;
  }
  CHECK(described > 15);
}

TEST_CASE_METHOD(Format1, "a store of format 1 reads whole") {
  const Store store = open(OpenMode::read_only);
  CHECK(events_as_text(store) == read_file(folder / "events.txt"));
  CHECK(tables_as_text(store) == read_file(folder / "tables.txt"));
  CHECK(store.verify());
  CHECK(first_position(store) == 1021);
  CHECK(store.find("chosen", {.tenant = "acme", .source = "urn:elsewhere"}).value());
  CHECK(code_of(store.find("gone")) == ErrorCode::removed);
  CHECK(events_of(store, {.until = seconds_after_epoch(0), .tags = {"copied"}}).size() == 1);
  CHECK(events_of(store, {.types = {"Large"}, .tags = {"pointer"}}).size() == 1);
  CHECK(store.get("addresses", "ann").value() == "home");
  Texts actions;
  read_audit(store, [&](const AuditEntry& entry) { actions.push_back(entry.action); }).value();
  CHECK_THAT(actions, Catch::VectorContains(std::string("skip")));
}

TEST_CASE_METHOD(Format1, "a store of format 1 goes on from where it was") {
  const Store store = open();
  CHECK(types_of(events_in(store, "person-3")) == Texts{"stela.erased", "stela.erasure"});
  CHECK(code_of(store.append("person-1", 3, event_with("1"))) == ErrorCode::stream_closed);
  CHECK(store.append("cart-1", 1030, event_with("1")));

  const Repository<Saver> savers(store, {.snapshot_every = 2});
  applied = 0;
  CHECK(savers.load("1").value()->cents == 10);
  CHECK(applied < 4);
  CHECK(savers.execute("1", Deposit{4}, {.idempotency_key = "once"})->repeated);
  savers.execute("1", Deposit{5}).value();
  const auto balances = Projection::start(store, Balances()).value();
  balances.wait_for(store.position()).value();
  CHECK(totals.get(balances, "account-1").value() == 15);

  const auto picky = std::make_shared<Picky>();
  const Relay relay = Relay::start(store, "billing", picky).value();
  const RelayStatus status = relay.drain(patiently()).value();
  CHECK(std::tuple(status.dead, status.held) == std::tuple(1, 1));
  CHECK(std::ranges::count(picky->accepted, R"("behind")") == 0);
  CHECK(relay.publication(events_in(store, "skipped-1")[0].position)->state ==
        PublicationState::skipped);

  // Each of these has done some of its work already, and must not do that again.
  Subscription::start(store, "shipping", bill, {.stream = "last-1"})->drain(patiently()).value();
  const auto queue = std::make_shared<Queue>();
  queue->push(numbered("2", "2"));
  Outbox(store, "inbox/default").redrive_all().value();
  Consumer::start(store, "inbox", queue, bill)->drain(patiently()).value();
  CHECK(payloads(events_in(store, "bills")) == Texts{"1", "2", "1", "2", "3"});
  CHECK(store.verify());
}

TEST_CASE_METHOD(Format1, "a backup of format 1 restores") {
  restore(folder / "backups", folder / "restored").value();
  const Store store = Store::open(folder / "restored").value();
  CHECK(store.verify());
  CHECK(store.version("dead-1").value() == 2);
  CHECK(read_file(folder / "events.txt").starts_with(events_as_text(store)));
}
