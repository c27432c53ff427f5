#include <atomic>
#include <csignal>
#include <filesystem>
#include <list>
#include <set>
#include <sys/resource.h>

#include <fmt/core.h>

#include <stela/store/tracing.hpp>

#include "cli/cli.hpp"
#include "operations/observe/diagnosis.hpp"
#include "relay/fixture.hpp"
#include "store/audit.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

namespace {

Json problems_of(const std::string& db) { return json_of({"status", db}).at(0)["problems"]; }

Texts kinds_of(const std::string& db) { return each(problems_of(db), "kind"); }

/// Runs advice as an operator would, by pasting it into a shell.
std::string paste(const std::string& line) {
  const std::string script = R"(stela() { "$0" "$@"; }; )" + line;
  const Finished finished = Process({"bash", "-c", script, program("stela")}).wait();
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  return finished.out;
}

/// This process is the service.
struct Live : Cli {
  Live() { db = folder / "it's a $tore"; }

  Store store = Store::open(folder / "it's a $tore").value();
  std::shared_ptr<Scripted> transport = std::make_shared<Scripted>();
};

/// The service is a `stela relay`.
struct Relaying : Cli {
  std::optional<Process> relay;

  void start() {
    relay.emplace(command({"relay", db, "--to", "-"}));
    wait_until([&] {
      const Json relays = json_of({"status", db}).at(0)["relays"];
      return !relays.empty() && relays[0]["running"] == true;
    });
  }

  Relaying() {
    output_of({"append", db, "s", "T"});
    start();
  }
};

}  // namespace

TEST_CASE_METHOD(Live, "an operator follows status to mend a running relay, and is recorded") {
  const std::string name = "-bill 'n' co";
  transport->answer_with([](const EventView& event, const std::stop_token&) {
    return event.type == "Poison" ? Outcome::unsendable("too odd") : Outcome::accepted();
  });
  const Relay relay = Relay::start(store, name, transport).value();
  const auto outbox = [&](Texts arguments) {
    arguments.insert(arguments.begin() + 1, {db, "--name", name});
    arguments.insert(arguments.begin(), "outbox");
    return json_of(arguments);
  };
  CHECK(kinds_of(db).empty());
  for (const char* type : {"Poison", "Fine"}) output_of({"append", db, "a", type});
  drain(relay);
  REQUIRE(kinds_of(db) == Texts{"dead_letters"});
  CHECK_THAT(paste(problems_of(db)[0]["run"]), Contains("too odd"));
  CHECK(outbox({"list", "--limit", "1"}).size() == 1);

  CHECK(outbox({"redrive"}).at(0)["redriven"] == 1);
  CHECK(drain(relay).dead == 1);
  outbox({"pause"});
  CHECK(outbox({"skip", "1"}).at(0)["skipped"] == 1);
  REQUIRE(kinds_of(db) == Texts{"paused"});
  paste(problems_of(db)[0]["run"]);
  CHECK(drain(relay).undelivered() == 0);
  CHECK(transport->accepted() == Positions{2});
  CHECK_THAT(run({"outbox", "retarget", db, "--name", name}).err, Contains("restart"));
  relay.stop().value();
  outbox({"retarget", "--to", "amqp://me:hunter2@localhost/v?exchange=e"});
  outbox({"remove"});

  const std::vector<Json> trail = json_of({"audit", db});
  CHECK(each(trail, "action") == Texts{"remove", "retarget", "resume", "skip", "pause", "redrive"});
  CHECK(each(trail, "who") == Texts(6, user_name(::geteuid())));
  CHECK(trail.at(3)["target"] == name + ": position 1");
  CHECK_THAT(output_of({"audit", db}), !Contains("hunter2"));
  CHECK(json_of({"audit", db, "--limit", "2"}).size() == 2);
}

TEST_CASE_METHOD(Live, "status tells an outage from a relay that does not run") {
  store.append("a", Expect::any, event_with("1")).value();
  transport->answer_with([](const EventView&, const std::stop_token&) {
    return Outcome::unavailable("connection refused");
  });
  const Relay relay = Relay::start(store, "default", transport).value();
  wait_until([&] { return relay.status()->outage_since.has_value(); });
  REQUIRE(kinds_of(db) == Texts{"outage"});
  CHECK_THAT(problems_of(db)[0]["text"], Contains("connection refused") && Contains("the oldest"));
  relay.pause().value();
  CHECK(kinds_of(db) == Texts{"paused"});
  relay.resume().value();
  relay.stop().value();
  CHECK(kinds_of(db) == Texts{"not_running"});
  store.close().value();
  CHECK_THAT(problems_of(db)[0]["text"], Contains("no service has the store open"));
  CHECK_THAT(paste(problems_of(db)[0]["run"]), Contains("retrying"));
}

TEST_CASE_METHOD(Cli, "status learns from the service that it cannot write") {
  SECTION("for want of room") {
    const Store store = Store::open(db, {.min_free_disk_bytes = UINT64_MAX}).value();
    CHECK(kinds_of(db) == Texts{"low_disk"});
  }
  SECTION("after a failed write") {
    const Store store = Store::open(db).value();
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit usual{};
    ::getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{1024, usual.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &small);
    const auto appended = store.append("a", Expect::any, event_with(std::string(1 << 20, '1')));
    ::setrlimit(RLIMIT_FSIZE, &usual);
    REQUIRE(code_of(appended) == ErrorCode::outcome_unknown);
    CHECK(kinds_of(db) == Texts{"write_failed"});
  }
}

TEST_CASE_METHOD(Cli, "status says so if it could not ask the service") {
  const Store store = Store::open(db, {.operator_socket = false}).value();
  CHECK(kinds_of(db) == Texts{"service_unreachable"});
}

TEST_CASE_METHOD(Live, "status learns from the service which send is under way") {
  std::atomic<bool> is_hung = true;
  transport->answer_with([&](const EventView&, const std::stop_token&) {
    is_hung.wait(true);
    return Outcome::accepted();
  });
  const Relay relay = Relay::start(store, "billing", transport).value();
  const auto sends = [&] { return json_of({"status", db}).at(0)["service"]["sends"]; };
  store.append("a", Expect::any, event_with("1")).value();
  wait_until([&] {
    const Json now = sends();
    return !now.empty() && now[0]["wait_ms"] > 0;
  });
  CHECK(each(sends(), "name") == Texts{"billing"});
  is_hung = false;
  is_hung.notify_all();
  drain(relay);
  CHECK(sends().empty());
}

TEST_CASE_METHOD(Cli, "status says what to do about damage") {
  output_of({"append", db, "s", "T"});
  std::filesystem::remove(db + "/stela.mark");
  const Finished finished = run({"status", db, "--json"});
  CHECK(finished.status == 1);
  CHECK(json_lines(finished.out).at(0)["problems"][0]["run"] == "stela verify " + db);
}

TEST_CASE("the diagnosis names retries, lag, parked messages and stopped projections") {
  const Time now = seconds_after_epoch(7200);
  const std::vector<Problem> problems = diagnose(
      {.folder = "db",
       .time = now,
       .service = {.contact = Service::Contact::answers,
                   .commit_wait = std::chrono::minutes(1),
                   .source_errors = {"no broker"},
                   .sends = {{"b", std::chrono::hours(1)}, {"c", std::chrono::seconds(31)}}},
       .relays = {{.name = "a", .pending = 1, .retrying = 1, .running = true, .last_error = "500"},
                  {.name = "b", .pending = 9, .pending_since = Time(), .running = true},
                  {.name = "c", .pending = 9, .pending_since = now, .running = true},
                  {.name = "d", .destination = {"inbox"}, .held = 2, .dead = 1}},
       .projections = {{.name = "p", .live = ProjectionStatus::Build{1, 41, "it threw"}}}});
  Texts kinds;
  for (const Problem& problem : problems) kinds.emplace_back(problem.kind);
  REQUIRE(kinds == Texts{"commit_stuck", "delivery_stuck", "source_outage", "parked",
                         "projection_stopped", "retrying", "behind"});
  CHECK_THAT(problems[1].text, Catch::StartsWith("\"b\""));
  CHECK_THAT(problems[3].text, Contains("1 parked message, holding back 2 messages"));
  CHECK(problems[4].run == "stela read db --from 42 --limit 10");
  CHECK_THAT(problems[6].text, Contains("2 hours"));
}

TEST_CASE_METHOD(Live, "append, schema add and compact work on a live service") {
  std::string largest(limits::payload_bytes, '\0');
  for (std::size_t at = 0; at < largest.size(); ++at) largest[at] = static_cast<char>(at % 251);
  output_of({"append", db, "s", "T", "-", "--content-type", "image/png", "--tag", "x"}, largest);
  CHECK((events_of(store).at(0).data == largest));
  CHECK(events_of(store).at(0).context.principal.empty());
  CHECK(run({"append", db, "s", "T", "--expect", "0"}).status == 3);
  CHECK(run({"outbox", "pause", db}).status == 2);

  write_file(folder / "order.fbs", "table Order { total: int; } root_type Order;");
  CHECK(json_of({"schema", "add", db, folder / "order.fbs", "--type", "Placed"}).at(0)["outcome"] ==
        "added");
  CHECK(run({"append", db, "o", "Placed", R"({"sum": 1})"}).status == 2);
  CHECK(json_of({"compact", db}).at(0)["events"] == 1);
  CHECK_THAT(run({"relay", db, "--to", "-", "--lock-timeout", "1ms"}).err,
             Contains("stela replay"));
}

TEST_CASE_METHOD(Live, "an import into a live service stores what it would without one") {
  const std::string source = folder / "source";
  write_file(folder / "order.fbs", "table Order { total: int; } root_type Order;");
  output_of({"schema", "add", source, folder / "order.fbs", "--type", "Placed"});
  output_of({"append", source, "o", "Placed", R"({"total": 1})", "--tenant", "acme", "--tag", "t",
             "--attr", "principal=ann", "--attr", "colour=red", "--attr", "subject=it"});
  std::string csv = "s,n\n";
  for (int row = 0; row < 10'000; ++row) csv += fmt::format("{},{}\n", row % 7, row);
  output_of({"import", source, "-", "--stream", "s", "--type", "n"}, csv);
  const std::string exported = output_of({"read", source, "--json"});

  struct Counting final : Tracer {
    std::atomic<int> spans = 0;
    std::unique_ptr<TraceSpan> start(const SpanStart& /*what*/) override {
      ++spans;
      return nullptr;
    }
  };
  const auto tracer = std::make_shared<Counting>();
  set_tracer(store, tracer);
  CHECK(json_of({"import", db, "-"}, exported).at(0)["position"] == 10'001);
  CHECK(tracer->spans == 0);
  CHECK((output_of({"read", db, "--json"}) == exported));
  CHECK(json_of({"import", db, "-"}, exported).at(0)["already_stored"] == 10'001);
}

TEST_CASE_METHOD(Relaying, "a hung service is named, and does not run what timed out") {
  relay->signal(SIGSTOP);
  Process status(command({"status", db, "--json"}));
  const Finished refused = run({"append", db, "s", "T", "--lock-timeout", "1ms"});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains("does not answer") && Contains("nothing was changed"));
  CHECK(each(json_lines(status.wait().out).at(0)["problems"], "kind") == Texts{"service_silent"});
  CHECK(json_of({"read", db}).size() == 1);
  relay->signal(SIGCONT);
  output_of({"append", db, "s", "T", "--expect", "1"});
  relay->signal(SIGTERM);
  CHECK(relay->wait().status == 0);
  CHECK(json_of({"read", db}).size() == 2);
}

TEST_CASE_METHOD(Relaying, "the socket of a crashed service is replaced") {
  relay->signal(SIGKILL);
  relay->wait();
  REQUIRE(std::filesystem::is_socket(db + "/stela.sock"));
  if (GENERATE(false, true)) output_of({"outbox", "resume", db});
  start();
  output_of({"append", db, "s", "Next"});
  wait_until([&] { return relay->out().find("Next") != std::string::npos; });
}

TEST_CASE_METHOD(Relaying, "a relay command ends when its relay is removed") {
  output_of({"outbox", "remove", db});
  CHECK(relay->wait().status == 0);
  CHECK(json_of({"status", db}).at(0)["relays"].empty());
}

TEST_CASE_METHOD(Cli, "each of many appends is stored once, while a service comes and goes") {
  constexpr std::size_t appends = 40;
  std::list<Process> writers;
  while (writers.size() < appends) {
    const Store service = Store::open(db, {.lock_timeout = std::chrono::seconds(60)}).value();
    for (int writer = 0; writer < 10; ++writer) {
      writers.emplace_back(command({"append", db, "s", "T" + std::to_string(writers.size())}));
    }
    service.wait_for(service.position() + 1, patiently()).value();
  }
  for (Process& writer : writers) CHECK(writer.wait().err.empty());
  const Texts types = each(json_of({"read", db}), "type");
  CHECK(types.size() == appends);
  CHECK(std::set(types.begin(), types.end()).size() == appends);
}
