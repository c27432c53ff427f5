#include <csignal>
#include <future>
#include <set>

#include "admin/fixture.hpp"
#include "support/simulated_disk.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

namespace {

/// `stela serve`, in a process of its own.
struct Command : Client {
  Process process;

  explicit Command(const std::string& store, const Texts& more = {})
      : process([&] {
          Texts words{"env", "STELA_DASHBOARD_TOKEN=" + token, program("stela")};
          words.insert(words.end(), {"serve", store, "--listen", port.address()});
          words.insert(words.end(), more.begin(), more.end());
          return tied_to_this_thread(words);
        }()) {
    wait_until([&] { return process.out().ends_with('\n') || !process.running(); });
    INFO(process.err());
    REQUIRE(process.out() == "http://" + port.address() + "/\n");
  }
};

const Event poison{.type = "Poison", .data = R"("too large")"};

}  // namespace

TEST_CASE_METHOD(Served, "everything about the store needs the token") {
  const std::string wrong = GENERATE(
      as<std::string>(), "", "Authorization: Bearer\r\n", "Authorization: Basic " + token + "\r\n",
      "Authorization: Bearer " + token + "x\r\n", "Authorization: Bearer b-token-for-the-tests\r\n",
      "Cookie: token=" + token + "\r\n");
  for (const std::string line : {"GET /api/status", "GET /api/events", "GET /api/health",
                                 "GET /metrics", "POST /api/outbox/skip", "GET /api/unknown"}) {
    CAPTURE(wrong, line);
    CHECK(send(fmt::format("{}?token={}", line, token), wrong).status == 401);
  }
  CHECK(send("GET /", wrong).status == 200);
}

TEST_CASE_METHOD(Served, "other hosts and other sites are refused, even with the token") {
  const auto status = [&](const std::string& header, const char* line = "GET /api/status") {
    return send(line, bearer + header + "\r\n").status;
  };
  for (const char* host : {"localhost:9", "127.0.0.1", "[::1]:80", "ORDERS.internal"}) {
    CHECK(status(std::string("Host: ") + host) == 200);
  }
  for (const char* host : {"other.test", "127.0.0.1.other.test", "localhost.other.test:80", "",
                           "localhost,other.test", "localhost@other.test"}) {
    CAPTURE(host);
    CHECK(status(std::string("Host: ") + host) == 403);
    CHECK(status(std::string("Host: ") + host, "GET /") == 403);
  }
  CHECK(status("Origin: http://" + port.address()) == 200);
  CHECK(status("Origin: http://127.0.0.1:1") == 403);
  CHECK(status("Origin: null") == 403);
  CHECK(status("Sec-Fetch-Site: same-site") == 403);
  const std::string link = "Sec-Fetch-Site: cross-site\r\nSec-Fetch-Mode: navigate";
  CHECK(status(link) == 403);
  CHECK(status(link, "GET /") == 200);

  for (const char* line : {"GET /", "GET /api/status", "OPTIONS /api/outbox/skip"}) {
    const std::string head = send(line).head;
    CHECK_THAT(head, Contains("frame-ancestors 'none'") && Contains("nosniff"));
    CHECK_THAT(head, !Contains("Access-Control"));
  }
}

TEST_CASE_METHOD(Served, "connections without the token make way for new ones") {
  const auto is_answered = [&](const FileDescriptor& socket, const std::string& headers) {
    const std::string request =
        fmt::format("HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n{}\r\n", headers);
    ::send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL);
    std::array<char, 4096> reply{};
    return ::recv(socket.get(), reply.data(), reply.size(), 0) > 0;
  };
  const FileDescriptor trusted = port.connect();
  REQUIRE(is_answered(trusted, bearer));
  std::vector<FileDescriptor> strangers;
  while (strangers.size() < 100) REQUIRE(is_answered(strangers.emplace_back(port.connect()), ""));
  CHECK(!is_answered(strangers.front(), ""));
  CHECK(is_answered(trusted, bearer));
  CHECK(send("GET /api/status").status == 200);
}

TEST_CASE_METHOD(Served, "only the listed operations are reached, and bad requests are named") {
  for (const char* path : {"/api/backup", "/api/erase", "/api/outbox/remove", "/api/append",
                           "/api/outbox/retarget", "/../CMakeLists.txt", "/api/%73tatus"}) {
    CAPTURE(path);
    CHECK(send(std::string("POST ") + path).status == 404);
  }
  CHECK(send("GET /api/outbox/skip?all=true").status == 405);
  CHECK(send("POST /api/outbox/skip", bearer, std::string(70'000, 'x')).status == 413);
  CHECK(send("POST /api/outbox/skip", bearer, R"({"all":true})").status == 415);
  CHECK(send("GET /api/events?type=" + std::string(70'000, 'x')).status == 414);
  for (const auto& [query, words] : {std::pair{"limit=1001", "at most 1000"},
                                     {"since=soon", "since"},
                                     {"colour=%FF", "colour"},
                                     {"stream=a%00b", "stream"},
                                     {"within=1h", "at most 5s"},
                                     {"=", "no argument"}}) {
    const Reply reply = send(std::string("GET /api/events?") + query);
    CHECK(reply.status == 400);
    CHECK_THAT(reply.json()["error"]["message"], Contains(words));
  }
}

TEST_CASE_METHOD(Served, "dead letters are listed, redriven and skipped, and that is audited") {
  add("a", poison);
  add("a", event_with("1"));
  add("c", event_with("2"));
  add("b", poison);
  const Relay relay = start_relay("billing");
  CHECK(get("status")["relays"][0]["dead"] == 2);
  CHECK(get("outbox/list?name=billing").size() == 3);
  CHECK(each(get("outbox/list?name=billing&held=false"), "state") == Texts{"dead", "dead"});
  CHECK(get("event?position=2")["relays"][0]["publication"]["state"] == "held");

  const std::string form = bearer + "Content-Type: application/x-www-form-urlencoded\r\n";
  CHECK(send("POST /api/outbox/skip", form, "name=billing&position=1").json()["skipped"] == 1);
  transport->answer_with({});
  CHECK(post("outbox/redrive?name=billing")["redriven"] == 1);
  CHECK(relay.drain(patiently())->undelivered() == 0);
  const Positions accepted = transport->accepted();
  CHECK(std::set(accepted.begin(), accepted.end()) == std::set<Position>{2, 3, 4});
  const Texts who = each(get("audit"), "who");
  REQUIRE(who.size() == 2);
  CHECK_THAT(who[0], Catch::StartsWith("dashboard"));
}

TEST_CASE_METHOD(Served, "probes need no token and learn only a status") {
  CHECK(send("GET /healthz", "").status == 200);
  add("a", poison);
  const Relay relay = start_relay("billing");
  const Reply sick = send("GET /healthz", "");
  CHECK(sick.status == 503);
  CHECK(sick.body.empty());
  CHECK_THAT(send("GET /healthz").body, Contains("billing"));
  CHECK(send("HEAD /readyz", "").status == 200);
  const Reply scraped = send("GET /metrics");
  CHECK_THAT(scraped.head, Contains("text/plain; version=0.0.4"));
  CHECK_THAT(scraped.body, Contains("\nstela_commit_duration_seconds_count "));

  store.close().value();
  CHECK(send("GET /readyz", "").status == 503);
  CHECK(send("GET /api/events?stream=a").status == 503);
}

TEST_CASE_METHOD(Client, "the status is served while a commit is stuck") {
  const TempFolder folder;
  const auto disk = std::make_shared<SimulatedDisk>(folder.path());
  const Store store = disk->open_store().value();
  const Relay relay = Relay::start(store, "billing", std::make_shared<Scripted>()).value();
  const Dashboard dashboard =
      Dashboard::start(store, {.port = port.number(), .token = Secret::from_value(token)}).value();
  const bool was_seen_before = GENERATE(false, true);
  if (was_seen_before) get("status");
  std::atomic<bool> is_stuck = false;
  std::promise<void> release;
  disk->set_log_hook([&, released = release.get_future().share()](SimulatedDisk::Call) {
    is_stuck = true;
    released.wait_until(patiently());
    return true;
  });
  // It holds the relay's lock, which reading the status needs.
  auto pausing = std::async(std::launch::async, [&] { return relay.pause(); });
  wait_until([&] { return is_stuck.load(); });
  const Json status = get("status");
  release.set_value();
  CHECK(pausing.get());
  disk->set_log_hook({});
  CHECK(status["service"]["commit_wait_ms"] > 0);
  CHECK(status["relays"].size() == (was_seen_before ? 1 : 0));
  if (!was_seen_before) CHECK(each(status["problems"], "kind").at(0) == "incomplete");
}

TEST_CASE_METHOD(Served, "a dashboard starts only with sound options, and leaves signals alone") {
  CHECK(code_of(Dashboard::start(store, {.port = port.number()})) == ErrorCode::io);
  CHECK(code_of(Dashboard::start(*store.for_tenant("acme"), {.port = 0})) == ErrorCode::bad_input);
  CHECK_THAT(message_of(Dashboard::start(store, {.port = 0, .token = Secret::from_value("s3cr")})),
             Contains("at least 16") && !Contains("s3cr"));
  const auto random_token = [&] {
    const Dashboard other = Dashboard::start(store, {.port = 0}).value();
    CHECK_THAT(other.link(), Catch::Matches(R"(http://127\.0\.0\.1:\d+/#token=\w{32})"));
    return other.link().substr(other.url().size());
  };
  CHECK(random_token() != random_token());
  CHECK(std::signal(SIGPIPE, SIG_DFL) == SIG_DFL);
}

TEST_CASE_METHOD(Service, "stela serve shows a live service, acts through it, and outlasts it") {
  add("a", poison);
  add("c", event_with("1"));
  add("b", poison);
  const Relay relay = start_relay("default");
  Command serve(folder.path());
  add("c", event_with("2"));
  CHECK(serve.get("status")["position"] == 4);
  CHECK(serve.get("metrics")["live"] == true);
  CHECK(serve.post("outbox/skip?position=1")["skipped"] == 1);
  CHECK(relay.status()->dead == 1);
  CHECK_THAT(serve.get("audit").at(0)["who"], Catch::StartsWith("dashboard"));

  store.close().value();
  CHECK(serve.get("metrics")["live"] == false);
  CHECK(serve.send("GET /readyz", "").status == 503);
  CHECK(serve.post("outbox/skip?position=3")["skipped"] == 1);
  CHECK(serve.get("status")["relays"][0]["dead"] == 0);
  CHECK(open_store(folder).position() == 4);
}

TEST_CASE_METHOD(Cli, "stela serve leaves a store free for commands and for its service") {
  CHECK(run({"serve", db}).status == 2);
  output_of({"append", db, "a", "T"});
  CHECK(run({"serve", db, "--listen", "8080"}).status == 2);
  {
    const Command looking(db, {"--read-only"});
    CHECK(looking.send("POST /api/outbox/pause").status == 403);
    CHECK(looking.get("dashboard")["read_only"] == true);
  }
  Command serve(db);
  CHECK(serve.get("dashboard")["read_only"] == false);
  CHECK(serve.send("GET /healthz", "").status == 200);
  CHECK(serve.send("GET /readyz", "").status == 503);
  CHECK_THAT(serve.send("GET /metrics").body, Contains("\nstela_service_up 0\n"));
  {
    const Store service = Store::open(db).value();
    CHECK(serve.send("GET /readyz", "").status == 200);
    CHECK_THAT(serve.send("GET /metrics").body, Contains("\nstela_service_up 1\n"));
  }
  output_of({"append", db, "a", "T"});
  CHECK(serve.get("status")["position"] == 2);
  serve.process.signal(SIGTERM);
  const Finished ended = serve.process.wait();
  CHECK(ended.status == 0);
  CHECK_THAT(ended.out + ended.err, !Contains(token));
}
