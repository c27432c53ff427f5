#include <csignal>
#include <regex>
#include <set>

#include <stela/consume/consumer.hpp>
#include <stela/consume/projection.hpp>
#include <stela/consume/subscription.hpp>
#include <stela/follow/follow.hpp>

#include "cli/cli.hpp"
#include "observe/fixture.hpp"
#include "store/database/stall_watch.hpp"
#include "support/servers/port.hpp"
#include "support/simulated_disk.hpp"

namespace stela::testing {
namespace {

using namespace std::chrono_literals;

struct Ignoring {
  static constexpr auto name = "ignoring";
  void apply(const EventView& /*event*/, Rows& /*rows*/) const {}
};

std::set<std::string> metric_names_in(const std::string& text) {
  const std::regex name(R"(\b(stela_\w+?)(_bucket|_sum|_count)?\b)");
  return {std::sregex_token_iterator(text.begin(), text.end(), name, 1), {}};
}

std::string joined(const Health& found) { return Catch::Detail::stringify(found.problems); }

}  // namespace

TEST_CASE("commits are counted with their groups, conflicts and errors") {
  const TempFolder folder;
  const auto disk = std::make_shared<SimulatedDisk>(folder.path());
  const Store store = disk->open_store({.max_async_commits = 5}).value();
  const double before = value_of(store, "stela_commit_group_size");
  store.append("a", 0, {event_with("1"), {.type = "Chosen", .id = "x"}}).value();
  CHECK(code_of(store.append("a", 0, event_with("2"))) == ErrorCode::conflict);
  CHECK(code_of(store.append("b", 0, {{.type = "Other", .id = "x"}})) == ErrorCode::id_reused);

  // Four commits gather while a fifth waits for its sync.
  Gate sync;
  disk->set_log_hook([&](SimulatedDisk::Call call) {
    if (call == SimulatedDisk::Call::sync) sync.pass();
    return true;
  });
  std::atomic<int> done = 0;
  const auto append = [&] {
    return store.append_async("c", Expect::any, event_with("3"), [&](const auto&) { ++done; });
  };
  append().value();
  sync.await_arrival();
  for (int more = 0; more < 4; ++more) append().value();
  CHECK(code_of(append()) == ErrorCode::busy);
  sync.open();
  wait_until([&] { return done == 5; });
  disk->set_log_hook({});

  CHECK(value_of(store, "stela_events_total") == 7);
  CHECK(value_of(store, "stela_streams") == 2);
  CHECK(value_of(store, "stela_commit_conflicts_total") == 1);
  CHECK(value_of(store, "stela_commit_errors_total", {{"code", "id_reused"}}) == 1);
  CHECK(value_of(store, "stela_commit_errors_total", {{"code", "busy"}}) == 1);
  CHECK(value_of(store, "stela_commit_errors_total", {{"code", "disk_full"}}) == 0);
  CHECK(value_of(store, "stela_commit_duration_seconds") == before + 8);
  CHECK(value_of(store, "stela_disk_used_bytes") > 0);
  const Metrics measured = metrics(store).value();
  const Metric& groups = *measured.find("stela_commit_group_size");
  CHECK(groups.count == static_cast<std::uint64_t>(before) + 5);
  CHECK(groups.sum == before + 8);
  CHECK(groups.buckets[1].count == groups.count - 1);
  CHECK(groups.buckets[2].upper_bound == 4);
  CHECK(groups.buckets[2].count == groups.count);
  CHECK(code_of(metrics(store.for_tenant("acme").value())) == ErrorCode::bad_input);
}

TEST_CASE("stalls of several families at once are one") {
  using enum rocksdb::WriteStallCondition;
  StallWatch watch;
  const auto change = [&](auto from, auto to) { watch.OnStallConditionsChanged({"", {to, from}}); };
  change(kNormal, kDelayed);
  change(kNormal, kStopped);
  change(kDelayed, kStopped);
  change(kStopped, kNormal);
  CHECK(watch.stalls().count == 1);
  wait_until([&, earlier = watch.stalls().time] { return watch.stalls().time > earlier; });
  change(kStopped, kNormal);
  const auto ended = watch.stalls().time;
  CHECK(watch.stalls().time == ended);
  change(kNormal, kDelayed);
  CHECK(watch.stalls().count == 2);
}

TEST_CASE_METHOD(RelayFixture, "an outage and a dead letter show, and degrade only health") {
  std::atomic<Time> now = seconds_after_epoch(1000);
  reopen({.clock = [&] { return now.load(); }});
  append("abcd");
  now = seconds_after_epoch(1090);
  transport->answer_with([](auto&&...) { return Outcome::unavailable("no route to the broker"); });
  const Relay relay = start();
  const Labels billing{{"kind", "relay"}, {"name", "billing"}};
  wait_until([&] { return value_of(store, "stela_outages_total", billing) == 1; });
  CHECK(value_of(store, "stela_destination_up", billing) == 0);
  CHECK(value_of(store, "stela_pending_events", billing) == 4);
  CHECK(value_of(store, "stela_oldest_pending_age_seconds", billing) == 90);
  CHECK(value_of(store, "stela_delivery_errors_total", {{"verdict", "unavailable"}}) > 0);
  Health found = health(store, long_enough);
  CHECK((found.ready && !found.healthy));
  CHECK_THAT(joined(found), Contains("billing") && Contains("no route to the broker"));
  CHECK(health(store.for_tenant("acme").value(), long_enough).problems.empty());
  relay.pause().value();
  CHECK(health(store, long_enough).healthy);
  const Metrics paused = metrics(store, long_enough).value();
  CHECK(paused.find("stela_destination_up") == nullptr);
  relay.resume().value();

  transport->reject(1);
  append("a");
  CHECK(drain(relay).dead == 1);
  CHECK(value_of(store, "stela_destination_up", billing) == 1);
  CHECK(value_of(store, "stela_delivered_total", billing) == 3);
  CHECK(value_of(store, "stela_dead_letters", billing) == 1);
  CHECK(value_of(store, "stela_dead_lettered_total", billing) == 1);
  CHECK(value_of(store, "stela_held_events", billing) == 1);
  CHECK(value_of(store, "stela_oldest_pending_age_seconds", billing) == 0);
  CHECK(value_of(store, "stela_delivery_duration_seconds", billing) > 1);
  CHECK_THAT(joined(health(store, long_enough)), Contains("1 dead letter"));

  const Store reader = Store::open(folder / "db", {.mode = OpenMode::read_only}).value();
  CHECK(value_of(reader, "stela_dead_letters", billing) == 1);
  const Metrics from_files = metrics(reader, long_enough).value();
  CHECK(from_files.find("stela_service_up")->value == 0);
  CHECK(from_files.find("stela_commit_duration_seconds") == nullptr);

  relay.skip_all().value();
  drain(relay);
  CHECK(value_of(store, "stela_healthy") == 1);
  CHECK(value_of(store, "stela_running", billing) == 1);
  relay.stop().value();
  CHECK(value_of(store, "stela_running", billing) == 0);
  store.close().value();
  found = health(store);
  CHECK_FALSE(found.ready);
  CHECK_THAT(joined(found), Contains("closed"));
}

TEST_CASE("a consumer shows its lag while its handler is busy") {
  const Store store = Store::in_memory({.clock = [] { return seconds_after_epoch(100); }}).value();
  const auto queue = std::make_shared<Queue>();
  queue->push(message("1", seconds_after_epoch(60)));
  queue->push(message("2", seconds_after_epoch(70)));
  Gate busy;
  const Consumer consumer =
      Consumer::start(store, "orders", queue, [&](const EventView&) { busy.pass(); }).value();
  wait_until([&] { return value_of(store, "stela_consumer_received_total") == 2; });
  CHECK(value_of(store, "stela_consumer_lag_seconds", {{"name", "orders"}}) == 40);
  CHECK(value_of(store, "stela_consumer_unacknowledged_messages") == 2);
  CHECK(health(store, long_enough).healthy);
  busy.open();
  consumer.drain(patiently()).value();
  CHECK(value_of(store, "stela_consumer_lag_seconds") == 0);
  CHECK(value_of(store, "stela_handler_duration_seconds", {{"name", "orders/default"}}) == 2);
}

TEST_CASE("health and metrics answer while the disk is stuck, and readiness ends when it fails") {
  const TempFolder folder;
  const auto disk = std::make_shared<SimulatedDisk>(folder.path());
  const Store store = disk->open_store().value();
  const Relay relay = Relay::start(store, "billing", std::make_shared<Scripted>()).value();
  Gate stuck;
  disk->set_log_hook([&](SimulatedDisk::Call /*call*/) {
    stuck.pass();
    return false;
  });
  // It holds the relay's lock, which reading the status needs.
  auto pausing = std::async(std::launch::async, [&] { return relay.pause(); });
  stuck.await_arrival();
  const Health during = health(store, 20ms);
  CHECK_FALSE(during.healthy);
  CHECK_THAT(joined(during), Contains("no answer"));
  CHECK_THAT(metrics(store, 20ms)->prometheus_text(), Contains("stela_commit_conflicts_total 0"));
  CHECK(vitals_of(store)->longest_wait > 0s);
  CHECK(pausing.wait_for(0s) == std::future_status::timeout);
  stuck.open();
  CHECK_FALSE(pausing.get());
  disk->set_log_hook({});
  CHECK_FALSE(health(store, long_enough).ready);
  CHECK_THAT(joined(health(store, long_enough)), Contains("no more writes"));
}

TEST_CASE("a follower that has failed shows in health until it is started again") {
  const Store store = Store::in_memory().value();
  const auto queue = std::make_shared<Queue>();
  EventView after_a_gap = message("1");
  after_a_gap.version = 2;
  queue->push(after_a_gap);
  REQUIRE(code_of(follow(store, queue, {.drain = true})) == ErrorCode::diverged);
  const Health found = health(store, long_enough);
  CHECK((found.ready && !found.healthy));
  CHECK_THAT(joined(found), Contains("orders") && Contains("gap"));
  follow(store, std::make_shared<Queue>(), {.drain = true}).value();
  CHECK(health(store, long_enough).healthy);
}

TEST_CASE("a store without room is not ready") {
  const Store store = Store::in_memory({.min_free_disk_bytes = UINT64_MAX / 2}).value();
  CHECK_FALSE(store.append("a", 0, event_with("1")));
  CHECK_THAT(joined(health(store, long_enough)), Contains("Appends are refused"));
  CHECK(value_of(store, "stela_ready") == 0);
  CHECK(value_of(store, "stela_commit_errors_total", {{"code", "disk_full"}}) == 1);
}

TEST_CASE_METHOD(RelayFixture,
                 "the exposition has just the metrics of the manual, with labels escaped") {
  append("a");
  const auto ignore = [](const EventView&) {};
  const Relay relay = Relay::start(store, R"(a"b\c é)", transport).value();
  const auto subscription = Subscription::start(store, "mail", ignore).value();
  const auto consumer = Consumer::start(store, "in", std::make_shared<Queue>(), ignore).value();
  const auto projection = Projection::start(store, Ignoring{}).value();
  drain(relay);
  const std::string text = metrics(store, long_enough)->prometheus_text();
  CHECK_THAT(text, Contains(R"(stela_delivered_total{kind="relay",name="a\"b\\c é"} 1)"));
  CHECK_THAT(text, Contains("# TYPE stela_commit_group_size histogram\n"
                            "stela_commit_group_size_bucket{le=\"1\"} "));
  CHECK_THAT(text, Contains(R"(_seconds_bucket{kind="subscription",name="mail",le="+Inf"} )"));

  const std::set<std::string> exposed = metric_names_in(text);
  CHECK(metric_names_in(read_file(script("../docs/observability.md"))) == exposed);
  const auto alerted = metric_names_in(read_file(script("../examples/alerts.yml")));
  CHECK(alerted.size() > 10);
  for (const std::string& name : alerted) CHECK_THAT(text, Contains("# TYPE " + name + ' '));
}

TEST_CASE_METHOD(Cli, "the commands ask the live service, and else the files") {
  output_of({"append", db, "order-1", "Placed", "{}"});
  CHECK_THAT(output_of({"metrics", db}),
             Contains("\nstela_events_total 1\n") && !Contains("stela_commit_"));
  CHECK(json_of({"health", db}).at(0) ==
        Json{{"live", false}, {"ready", true}, {"healthy", true}, {"problems", Json::array()}});
  CHECK(run({"health", db, "--live"}).status == 1);
  CHECK(run({"health", folder / "nothing"}).status == 2);

  const Port nobody;
  Process service(command({"relay", db, "--to", "http://" + nobody.address() + "/hook"}));
  wait_until([&] { return Contains("nothing since").match(run({"health", db}).out); });
  CHECK(run({"health", db, "--json"}).status == 1);
  CHECK(run({"health", db, "--ready", "--live"}).status == 0);
  const Json report = json_of({"metrics", db}).at(0);
  CHECK(report["live"] == true);
  std::map<std::string, Json> by_name;
  for (const Json& metric : report["metrics"]) by_name[metric["name"]] = metric;
  CHECK(by_name["stela_pending_events"]["labels"]["name"] == "default");
  CHECK(by_name["stela_pending_events"]["value"] == 1);
  CHECK(by_name["stela_commit_duration_seconds"]["buckets"][0]["le"] == 5e-6);
  CHECK(by_name["stela_delivery_duration_seconds"]["count"] > 0);

  service.signal(SIGSTOP);
  const Finished silent = run({"health", db, "--ready"});
  CHECK(silent.status == 1);
  CHECK_THAT(silent.out, Contains("does not answer"));
}

}  // namespace stela::testing
