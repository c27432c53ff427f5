#include "removal/erase.hpp"

#include <future>
#include <thread>

#include <stela/consume/projection.hpp>
#include <stela/removal/removal.hpp>
#include <stela/store/audit.hpp>

#include "consume/consumer_fixture.hpp"
#include "follow/topic.hpp"
#include "operations/importing.hpp"
#include "removal/files.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

namespace {

const std::string erased(erased_type);
const std::string notice(erasure_type);

/// A row for each payload.
struct Payloads {
  static constexpr auto name = "payloads";

  static void apply(const EventView& event, Rows& rows) {
    if (event.type != "Filler") rows.put("seen", event.data, event.data);
  }
};

struct Deposits {
  static constexpr auto name = "deposits";
  using Events = stela::Events<Deposited>;

  static void apply(const Deposited& /*event*/, Rows& rows) { rows.put("any", "", ""); }
};

struct Nosy : Account {
  using Account::decide;
  Decision<Events> decide(const Withdraw& /*command*/) const { return refuse("no, " + owner); }
  auto members() { return std::tie(owner, cents); }
};

Event personal(std::string_view secret, std::string id = {}) {
  const std::string text(secret);
  return {.type = "Personal",
          .data = text + "-payload",
          .id = std::move(id),
          .tags = {"person:" + text, "shared"},
          .attributes = {{"note", text + "-attribute"}},
          .subject = text + "-subject"};
}

struct Erasing {
  TempFolder folder;
  Store store = open_store(folder, {.memory_budget = small_budget});

  /// Enough to flush, and to write over earlier log files.
  void fill(int megabytes) const {
    for (int index = 0; index < megabytes * 64; ++index) {
      const Event filler{.type = "Filler", .data = std::string(16 << 10, 'x')};
      store.append("filler", Expect::any, filler, {.durability = Durability::buffered}).value();
    }
  }

  void reopen() {
    store.close().value();
    store = open_store(folder, {.memory_budget = small_budget});
  }
};

}  // namespace

TEST_CASE_METHOD(Erasing, "an erasure leaves its data in no file of the open store") {
  const std::string how = GENERATE("stream", "tag", "tenant");
  CAPTURE(how);
  const std::string secret = "zqSECRETqz";
  const Context context{.tenant = "acme", .principal = secret + "-principal"};
  const Store acme = store.for_tenant("acme").value();
  const auto projection = Projection::start(store, Payloads()).value();
  const auto write = [&](const char* id) {
    store.append("account-1", Expect::any, personal(secret, id), {.context = context}).value();
    store.append("account-1", Expect::any, personal("zqKEPTqz")).value();
    projection.wait_for(store.position()).value();
  };

  // Its snapshot and its refusal repeat what the event says.
  Event opening = opened(secret);
  opening.tags = {"person:" + secret};
  acme.append("account-2", Expect::any, opening).value();
  const Repository<Nosy> accounts(acme, {.snapshot_every = 1});
  accounts.execute("2", Deposit{1}).value();
  REQUIRE(code_of(accounts.execute("2", Withdraw{1}, {.idempotency_key = "k"})) ==
          ErrorCode::refused);
  if (how == "tenant") acme.commit(Commit().put("addresses", secret, secret)).value();

  const auto queue = std::make_shared<Queue>();
  const std::string tag = "person:" + secret;
  const std::array<std::string_view, 1> tags{tag};
  EventView message = numbered("1", "account-1");
  message.data = secret;
  message.tags = tags;
  message.context.tenant = "acme";
  queue->push(message);
  const auto quoting = [](const EventView& event) {
    return event.type == erased_type ? Outcome::rejected("nothing to bill")
                                     : Outcome::rejected("cannot bill " + std::string(event.data));
  };
  const auto consumer = Consumer::start(store, "billing", queue, quoting).value();
  REQUIRE(consumer.drain(patiently())->inboxes.at(0).dead == 1);

  write("compacted");
  store.compact().value();
  write("flushed");
  fill(3);
  write("logged");
  REQUIRE(files_with(folder.path(), secret).size() >= 3);

  Erasure erasure{.whole_tenant = how == "tenant", .tenant = "acme"};
  if (how == "stream") erasure.streams = {"account-1", "account-2"};
  if (how == "tag") erasure.tag = tag;
  const Erased done = erase(store, erasure).value();
  CHECK(done.events == (how == "tag" ? 4 : 5));
  CHECK(done.streams == 2);
  CHECK(done.parked_messages == 1);
  CHECK(done.rebuilt == Texts{"payloads"});

  CHECK(files_with(folder.path(), secret).empty());
  CHECK_FALSE(files_with(folder.path(), "zqKEPTqz").empty());
  CHECK(projection.get("seen", "zqKEPTqz-payload").value());
  CHECK(events_of(store, {.tags = {"shared"}}).size() == 3);
  CHECK(store.verify());
}

TEST_CASE_METHOD(Erasing, "a tag that was a table file's last key leaves the manifest") {
  store.append("a", Expect::any, {{.type = "T", .tags = {"zqSECRETqz"}}}).value();
  reopen();
  REQUIRE_THAT(Catch::Detail::stringify(files_with(folder.path(), "zqSECRETqz")),
               Contains("MANIFEST"));
  erase(store, {.tag = "zqSECRETqz"}).value();
  CHECK(files_with(folder.path(), "zqSECRETqz").empty());
}

TEST_CASE_METHOD(Erasing, "an erased event keeps its place, id and time, and its neighbours all") {
  Event first = personal("ann", "first");
  first.time = seconds_after_epoch(5);
  store
      .append("a", Expect::any, {first, personal("bob"), personal("ann")},
              {.context = {.principal = "clerk"}})
      .value();
  const auto before = events_in(store, "a");
  const auto memory = std::make_shared<MemoryTransport>();
  const ContextScope operator_scope({.principal = "dpo"});
  CHECK(erase(store, {.tag = "person:ann"}, {.dry_run = true})->events == 2);
  CHECK(events_in(store, "a").size() == 3);
  erase(store, {.tag = "person:ann"}).value();

  const auto after = events_in(store, "a");
  REQUIRE(types_of(after) == Texts{erased, "Personal", erased, notice});
  for (const int index : {0, 1, 2}) {
    CHECK(after[index].id == before[index].id);
    CHECK(after[index].time == before[index].time);
    CHECK(after[index].position == before[index].position);
  }
  CHECK(after[0].data == R"({"type":"Personal"})");
  CHECK(after[0].context == ContextView());
  CHECK(after[1].context.principal == "clerk");
  CHECK(after[3].data == R"({"versions":[[1,1],[3,3]]})");
  CHECK(events_of(store, {.types = {erased}}).size() == 2);
  CHECK(store.append("a", 4, event_with("5"))->position == 5);

  // A retry must not bring it back.
  CHECK(store.append("a", 0, first)->repeated);
  CHECK(erase(store, {.tag = "person:ann"})->streams == 0);
  Relay::start(store, "billing", memory)->drain(patiently()).value();
  CHECK(memory->take().at(3).event.type == erasure_type);

  std::vector<AuditEntry> trail;
  read_audit(store, [&](const AuditEntry& entry) { trail.push_back(entry); }).value();
  CHECK(std::tuple(trail.at(1).who, trail[1].action, trail[1].target) ==
        std::tuple("dpo", "erase", "a tag"));
}

TEST_CASE_METHOD(Erasing, "a mistaken erasure is refused, and takes nothing") {
  store.append("a", Expect::any, event_with("1")).value();
  CHECK(code_of(erase(store, {})) == ErrorCode::bad_input);
  CHECK(code_of(erase(store, {.whole_tenant = true})) == ErrorCode::bad_input);
  CHECK(code_of(erase(store, {.streams = {"a"}, .tag = "t"})) == ErrorCode::bad_input);
  CHECK(code_of(erase(store, {.streams = {"a", "b"}})) == ErrorCode::not_found);
  CHECK(code_of(erase(store.for_tenant("x").value(), {.streams = {"a"}, .tenant = ""})) ==
        ErrorCode::bad_input);
  CHECK(code_of(erase(open_store(folder, {.mode = OpenMode::read_only}), {.streams = {"a"}})) ==
        ErrorCode::read_only);
  store.read_all([&](auto&) { CHECK(code_of(erase(store, {.tag = "t"})) == ErrorCode::bad_input); })
      .value();
  CHECK(payloads(events_of(store)) == Texts{"1"});
}

TEST_CASE_METHOD(Erasing, "a partly erased aggregate loads only if an upcaster says how") {
  Event gift = deposited(5);
  gift.tags = {"gift"};
  store.append("account-1", Expect::any, {deposited(1), gift}).value();
  Upcasters leave_out;
  leave_out.add(erased_type, 0, [](const EventView&) { return Upcast(); });
  const Repository<Account> strict(store, {.snapshot_every = 1});
  const Repository<Account> lenient(store, {.upcasters = leave_out, .snapshot_every = 1});
  REQUIRE(strict.load("1").value()->cents == 6);
  REQUIRE(lenient.load("1").value()->cents == 6);

  erase(store, {.tag = "gift"}).value();
  CHECK(code_of(strict.execute("1", Deposit{1})) == ErrorCode::removed);
  CHECK(code_of(Repository<Account>(store).load("1")) == ErrorCode::removed);
  CHECK(lenient.load("1").value()->cents == 1);
  CHECK(lenient.execute("1", Deposit{1})->version == 4);
}

TEST_CASE_METHOD(Erasing, "only projections that took the events lose their rows") {
  store.append("a", Expect::any, event_with("secret")).value();
  store.append("b", Expect::any, {event_with("kept"), deposited(1)}).value();
  Projection::start(store, Payloads())->wait_for(3).value();
  Projection::start(store, Deposits())->wait_for(3).value();

  CHECK(erase(store, {.streams = {"a"}})->emptied == Texts{"payloads"});
  CHECK(ReadModel(store, "deposits").get("any", "").value());
  CHECK(truncate(store, {.all_streams = true, .committed_before = Time::max()})->needed_by ==
        R"(the projection "payloads")");
  const auto again = Projection::start(store, Payloads()).value();
  again.wait_for(4).value();
  CHECK(again.get("seen", "kept").value());
  CHECK_FALSE(again.get("seen", "secret").value());

  // A rebuild would now lose "kept".
  REQUIRE(truncate(store, {.stream = "b", .before_version = 2})->events == 1);
  store.append("c", Expect::any, event_with("later")).value();
  CHECK(erase(store, {.streams = {"c"}})->not_rebuilt == Texts{"payloads"});
  CHECK(again.get("seen", "kept").value());
  const Erased by_tag = erase(store, {.tag = "unknown"}).value();
  CHECK(std::tuple(by_tag.unsearched, by_tag.not_rebuilt.size()) == std::tuple(1, 2));
}

TEST_CASE_METHOD(Erasing,
                 "a projection that cannot do without the events does not stop an erasure") {
  struct Strict {
    std::string name = "strict";
    static void apply(const EventView& event, Rows& rows) {
      if (event.version > 1 && !rows.get("open", event.stream).value())
        throw std::range_error("no");
      rows.put("open", event.stream, "");
    }
  };
  store.append("a", Expect::any, {personal("zqSECRETqz"), event_with("2")}).value();
  const auto strict =
      Projection::start(store, Strict(), {.mode = ProjectionMode::inline_commit}).value();
  CHECK(erase(store, {.tag = "person:zqSECRETqz"})->not_rebuilt == Texts{"strict"});
  CHECK(files_with(folder.path(), "zqSECRETqz").empty());
}

TEST_CASE_METHOD(Erasing, "a relay does not send what it had read before an erasure") {
  store.append("a", Expect::any, {event_with("1"), event_with("2"), event_with("3")}).value();
  Topic topic;
  std::atomic<bool> is_sending = false;
  topic.answer = [&](const EventView&) {
    is_sending = true;
    wait_until([&] { return events_in(store, "a")[0].type == erased_type; });
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return Outcome::accepted();
  };
  const Relay relay = Relay::start(store, "slow", topic.transport()).value();
  wait_until([&] { return is_sending.load(); });
  erase(store, {.streams = {"a"}}).value();
  relay.drain(patiently()).value();
  CHECK(topic.entries.at(0).event.data == "1");
  CHECK(topic.entries.at(2).event.type == erased_type);
}

TEST_CASE_METHOD(Erasing, "a relay in a backlog does not send what was fetched ahead of it") {
  const std::vector filler(1000, event_with(std::string(200, 'x')));
  for (int batch = 0; batch < 30; ++batch) {
    store.append(batch == 3 ? "a" : "filler", Expect::any, filler).value();
  }
  Topic topic;
  std::atomic<bool> is_halted = false;
  topic.answer = [&](const EventView& event) {
    if (event.position == 2000) {  // a window ends here, so the next read follows on
      is_halted = true;
      wait_until([&] { return events_in(store, "a").back().type == erasure_type; });
    }
    return Outcome::accepted();
  };
  const Relay relay = Relay::start(store, "slow", topic.transport()).value();
  wait_until([&] { return is_halted.load(); });
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // for the fetching
  erase(store, {.streams = {"a"}}).value();
  relay.drain(patiently()).value();
  const auto is_erased = [](const auto& entry) { return entry.event.type == erased_type; };
  CHECK(std::ranges::count_if(topic.entries, is_erased) == 1000);
}

TEST_CASE_METHOD(Erasing, "an erasure that was cut short is finished at the next opening") {
  const std::string stage = GENERATE("erasing", "rewriting files");
  for (int index = 0; index < 3000; ++index) {
    const Event event = personal(index % 2 == 0 ? "zqSECRETqz" : "other");
    store
        .append("s-" + std::to_string(index % 3), Expect::any, event,
                {.durability = Durability::buffered})
        .value();
  }
  std::stop_source stop;
  const auto progress = [&](std::string_view now, double fraction) {
    if (now == stage && (fraction > 0.3 || stage != "erasing")) stop.request_stop();
  };
  REQUIRE(code_of(erase(store, {.tag = "person:zqSECRETqz"},
                        {.progress = progress, .stop = stop.get_token()})) == ErrorCode::cancelled);
  REQUIRE_FALSE(files_with(folder.path(), "zqSECRETqz").empty());

  reopen();
  CHECK(events_of(store, {.types = {erased}}).size() == 1500);
  CHECK(events_of(store, {.types = {notice}}).size() == 3);
  wait_until([&] { return removal::Unfinished::of(store)->empty(); });
  CHECK(files_with(folder.path(), "zqSECRETqz").empty());
  CHECK(store.verify());
}

TEST_CASE_METHOD(Erasing, "an erasure waits for a read that holds on to the old files") {
  store.append("a", Expect::any, event_with("zqSECRETqz")).value();
  reopen();
  std::future<Result<Erased>> erasing;
  std::atomic<bool> waits = false;
  const RemovalOptions watched{
      .progress = [&](std::string_view stage, double) { waits = stage.starts_with("waiting"); }};
  store
      .read_all([&](const EventView&) {
        erasing = std::async([&] { return erase(store, {.streams = {"a"}}, watched); });
        wait_until([&] { return waits.load(); });
      })
      .value();
  REQUIRE(erasing.get());
  CHECK(files_with(folder.path(), "zqSECRETqz").empty());
}

TEST_CASE_METHOD(Importing, "a repeated import does not bring erased events back") {
  const std::string file = "case,step,who\n1,Opened,ann\n2,Opened,bob\n1,Closed,ann\n";
  import("log.csv", file).value();
  erase(store, {.streams = {"1"}}).value();
  CHECK(import("log.csv", file)->imported == 0);
  delete_stream(store, "1").value();
  reopen_stream(store, "1").value();
  CHECK(import("log.csv", file + "3,Opened,eve\n")->imported == 1);
  CHECK(events_in(store, "1", {.skip_removed = true}).empty());
  CHECK(store.verify());
}

TEST_CASE("a follower's own erasure reaches its cached aggregates") {
  const Publishing primary;
  const TempFolder folder;
  const Store follower = open_store(folder);
  Topic topic;
  primary.store.append("account-1", Expect::any, deposited(5)).value();
  primary.start(topic.transport()).drain(patiently()).value();
  topic.drain_into(follower).value();
  const Repository<Account> accounts(follower, {.snapshot_every = 1});
  REQUIRE(accounts.load("1").value()->cents == 5);

  erase(follower, {.streams = {"account-1"}}).value();
  CHECK(code_of(accounts.load("1")) == ErrorCode::removed);
}

TEST_CASE("a follower erases what its primary has erased") {
  const Publishing primary;
  const TempFolder folder;
  const Store follower = open_store(folder);
  Topic topic;
  const Relay relay = primary.start(topic.transport());
  primary.store.append("a", Expect::any, {personal("zqSECRETqz"), personal("bob")}).value();
  relay.drain(patiently()).value();
  topic.drain_into(follower).value();
  REQUIRE_FALSE(files_with(folder.path(), "zqSECRETqz").empty());

  erase(primary.store, {.tag = "person:zqSECRETqz"}).value();
  relay.drain(patiently()).value();
  CHECK(topic.drain_into(follower)->stored == 1);
  CHECK(topic.drain_into(follower)->repeated == 3);
  CHECK(types_of(events_of(follower)) == Texts{erased, "Personal", notice});
  CHECK(files_with(folder.path(), "zqSECRETqz").empty());

  // An erasure of its own must not take the primary's next version.
  CHECK(erase(follower, {.streams = {"a"}})->events == 1);
  primary.store.append("a", 3, event_with("4")).value();
  relay.drain(patiently()).value();
  CHECK(topic.drain_into(follower)->stored == 1);
}
