#include <filesystem>

#include <stela/consume/subscription.hpp>
#include <stela/removal/removal.hpp>
#include <stela/store/backup.hpp>

#include "consume/consumer_fixture.hpp"
#include "follow/topic.hpp"
#include "format/specimen.hpp"

using namespace stela;
using namespace stela::testing;
using namespace stela::testing::specimen;

namespace {

void write_events(const Store& store) {
  const Event full{.type = "Full",
                   .data = "plain text",
                   .id = "chosen",
                   .time = seconds_after_epoch(-5),
                   .content_type = "text/plain",
                   .schema_version = 3,
                   .tags = {"copied", "second"},
                   .attributes = {{"text", "a"},
                                  {"number", "7", AttributeKind::integer},
                                  {"flag", "true", AttributeKind::boolean}},
                   .source = "urn:elsewhere",
                   .subject = "subject",
                   .data_form = DataForm::text};
  const Context context{"acme",  "ann",   "request",
                        "cause", "de-CH", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
                        "a=b",   "c=d"};
  // With the removed events, enough for finished spans of the type and time indexes.
  store.append("cart-1", 0, std::vector(1030, event_with("0"))).value();
  store
      .commit(Commit()
                  .append("full-1", 0, full, context)
                  .append("large-1", 0,
                          {{.type = "Large", .data = std::string(5000, '1'), .tags = {"pointer"}}})
                  .put("addresses", "ann", "home"))
      .value();
  store.append("person-1", 0, {{.type = "Noted", .id = "gone"}, event_with("2")}).value();
  store.append("person-2", 0, {{.type = "Noted", .data = "1", .tags = {"bob"}}}).value();
  store.append("person-3", 0, {{.type = "Noted", .data = R"("unfinished")"}}).value();
  erase(store, {.streams = {"person-1"}}).value();
  erase(store, {.tag = "bob"}).value();
  delete_stream(store, "person-1").value();
  truncate(store, {.stream = "cart-1", .before_version = 1021}).value();

  const Repository<Saver> savers(store, {.snapshot_every = 2});
  for (int cents = 1; cents <= 3; ++cents) savers.execute("1", Deposit{cents}).value();
  savers.execute("1", Deposit{4}, {.idempotency_key = "once"}).value();
  Projection::start(store, Balances())->wait_for(store.position()).value();
}

void write_deliveries(const Store& store, std::atomic<Time>& now) {
  const Publishing primary;
  Topic topic;
  primary.append(1);
  primary.publish(topic.transport());
  topic.drain_into(store).value();

  for (const char* stream : {"skipped-1", "dead-1"}) {
    store.append(stream, 0, {event_with(R"("poison")"), event_with(R"("behind")")}).value();
  }
  const Relay relay = Relay::start(store, "billing", std::make_shared<Picky>()).value();
  relay.drain(patiently()).value();
  relay.skip({store.position() - 3}).value();
  relay.drain(patiently()).value();

  const auto queue = std::make_shared<Queue>();
  const auto handle = [](const EventView& event, UnitOfWork& work) {
    bill(event, work);
    return event.data == "3" ? Outcome::rejected("poison") : Outcome::accepted();
  };
  // A week and more passes between them, so that the inbox forgets the first.
  for (const char* number : {"1", "2", "3"}) {
    queue->push(numbered(number, number));
    Consumer::start(store, "inbox", queue, handle)->drain(patiently()).value();
    if (number[0] == '1') now = now.load() + std::chrono::days(20);
  }
}

}  // namespace

// It ends in a crash, so that the log holds commits, and a subscription and an erasure are midway.
TEST_CASE("write a specimen's store", "[.]") {
  std::string folder;
  std::getline(std::cin, folder);
  std::atomic<Time> now = seconds_after_epoch(1'800'000'000);
  const ContextScope operator_scope({.principal = "operator"});
  const Store store = Store::open(folder + "/store", {.memory_budget = small_budget,
                                                      .source = "urn:specimen",
                                                      .operator_socket = false,
                                                      .clock = [&] { return now.load(); }})
                          .value();
  write_events(store);
  write_deliveries(store, now);
  store.compact().value();
  back_up(store, folder + "/backups").value();

  std::stop_source stop;
  const auto stop_midway = [&](std::string_view stage, double) {
    if (stage == "erasing") stop.request_stop();
  };
  REQUIRE_FALSE(
      erase(store, {.streams = {"person-3"}}, {.progress = stop_midway, .stop = stop.get_token()}));
  store.append("last-1", 0, {event_with("1"), event_with("2")}).value();
  const auto die_at_second = [&](const EventView& event, UnitOfWork& work) {
    if (event.version == 1) return bill(event, work);
    store.sync().value();
    die();
  };
  Subscription::start(store, "shipping", die_at_second, {.stream = "last-1"})->wait().value();
}

// For a new format: echo tests/format/N | test-format "write a specimen"
TEST_CASE("write a specimen", "[.]") {
  std::string folder;
  std::getline(std::cin, folder);
  REQUIRE(Process({program("test-format"), "write a specimen's store"}, folder).wait().status ==
          killed);
  write_file(folder + "/store/stela.lock", "");
  const Store store = Store::open(folder + "/store", {.mode = OpenMode::read_only}).value();
  write_file(folder + "/events.txt", events_as_text(store));
  write_file(folder + "/tables.txt", tables_as_text(store));
}
