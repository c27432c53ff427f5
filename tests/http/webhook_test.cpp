#include <set>
#include <thread>

#include "http/receiver.hpp"
#include "support/servers/certificates.hpp"

namespace stela::testing {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using nlohmann::json;

TEST_CASE("each status has its verdict, and no redirect is followed") {
  const Receiver receiver;
  const auto hook = opened(webhook(receiver.url()));
  const std::map<Verdict, std::vector<int>> table{
      {Verdict::accepted, {200, 201, 202, 204, 299}},
      {Verdict::rejected, {400, 413, 415, 422}},
      {Verdict::unavailable,
       {301, 302, 303, 307, 308, 401, 403, 404, 407, 410, 429, 502, 503, 504}},
      {Verdict::failed, {402, 405, 408, 409, 418, 500, 501, 507}},
  };
  std::size_t sent = 0;
  for (const auto& [verdict, statuses] : table) {
    for (const int status : statuses) {
      CAPTURE(status);
      const std::string type = "Status" + std::to_string(status);
      const EventView event{.stream = "a", .type = type, .id = EventIdView("1"), .source = "s"};
      std::array batch{Message{event, "/hook"}};
      hook->send(batch, {});
      const Outcome& outcome = batch.front().outcome;
      CHECK(outcome.verdict == verdict);
      CHECK(outcome.retry_after == (verdict == Verdict::unavailable ? 7s : 0s));
      CHECK(receiver.requests().size() == ++sent);
    }
  }
}

TEST_CASE("a refused, dropped or silent connection is the destination's trouble") {
  Receiver receiver;
  const auto hook = opened(webhook(receiver.url()));
  CHECK_THAT(outage_of(outcome_of(*hook, {.type = "Drop"})), !Contains("HTTP "));
  const auto hasty = opened(webhook(receiver.url("/#timeout=100ms")));
  CHECK_THAT(outage_of(outcome_of(*hasty, {.type = "Hang"})), Contains("timed out"));
  receiver.kill();
  CHECK_THAT(outage_of(outcome_of(*hook)), Contains("connect"));
  receiver.start();
  CHECK(outcome_of(*hook).verdict == Verdict::accepted);
}

TEST_CASE("requests overlap, on connections that are kept alive") {
  const Receiver receiver;
  const auto hook = opened(webhook(receiver.url(), {.concurrency = 8}));
  for (int round = 0; round < 3; ++round) {
    for (const Outcome& outcome : outcomes_of(*hook, std::vector<Event>(16, {.type = "Gather8"}))) {
      REQUIRE(outcome.verdict == Verdict::accepted);
    }
  }
  std::set<int> connections;
  for (const json& request : receiver.requests())
    connections.insert(request["connection"].get<int>());
  CHECK(connections.size() == 8);
}

TEST_CASE("nothing more is sent once the destination asks for a pause") {
  const Receiver receiver;
  const auto hook = opened(webhook(receiver.url(), {.concurrency = 1}));
  const auto outcomes =
      outcomes_of(*hook, {{.type = "Fine"}, {.type = "Status429"}, {.type = "Fine"}});
  CHECK(outcomes[0].verdict == Verdict::accepted);
  CHECK(outcomes[2].verdict == Verdict::unsent);
  CHECK(receiver.requests().size() == 2);
}

TEST_CASE("a stop keeps the answers that came, and leaves the rest unsent") {
  const Receiver receiver;
  const auto hook = opened(webhook(receiver.url(), {.concurrency = 1}));
  std::stop_source stop;
  const std::jthread stopper([&] {
    wait_until([&] { return receiver.requests().size() == 2; });
    stop.request_stop();
  });
  const auto outcomes =
      outcomes_of(*hook, {{.type = "Fine"}, {.type = "Hang"}, {.type = "Fine"}}, stop.get_token());
  CHECK(outcomes[0].verdict == Verdict::accepted);
  CHECK(outcomes[1].verdict == Verdict::unsent);
  CHECK(outcomes[2].verdict == Verdict::unsent);
  CHECK(outcome_of(*hook).verdict == Verdict::accepted);
}

TEST_CASE("a refused batch is sent again one by one, so that only the culprit is blamed") {
  const Receiver receiver;
  std::vector<Event> events(10, {.type = "Fine"});
  events[2].type = "Status422";
  const auto outcomes = outcomes_of(*opened(webhook(receiver.url("/#batch=5"))), events);
  for (std::size_t index = 0; index < events.size(); ++index) {
    CHECK(outcomes[index].verdict == (index == 2 ? Verdict::rejected : Verdict::accepted));
  }
  std::multiset<std::size_t> sizes;
  for (const json& request : receiver.requests()) sizes.insert(request["events"].size());
  CHECK(sizes == std::multiset<std::size_t>{1, 1, 1, 1, 1, 5, 5});
}

TEST_CASE("the CloudEvents SDK reads each mode, and Standard Webhooks verifies it") {
  const auto [options, content_type] = GENERATE(table<std::string, std::string>({
      {"", "application/cloudevents+json"},
      {"#mode=binary", "application/json"},
      {"#batch=9", "application/cloudevents-batch+json"},
  }));
  const Receiver receiver({signing_secret});
  const Secret keys = Secret::from_value("whsec_b2xk " + signing_secret);
  const auto hook =
      opened(webhook(receiver.url("/a%20b?c=d@e" + options), {.signing_secret = keys}));
  const Event event{.type = "OrderPlaced",
                    .data = R"({"note":"Zoë"})",
                    .id = "a.1",
                    .time = seconds_after_epoch(86'400),
                    .attributes = {{"region", "north"}}};
  REQUIRE(outcome_of(*hook, event).verdict == Verdict::accepted);

  json request = receiver.requests().at(0);
  CHECK(request["url"] == "/a%20b?c=d@e");
  CHECK(request["signed"] == true);
  CHECK(request["headers"]["content-type"] == content_type);
  CHECK(request["headers"]["webhook-id"] == "/urn:shop/a%2E1");
  const json expected{{"id", "a.1"},
                      {"source", "urn:shop"},
                      {"type", "OrderPlaced"},
                      {"subject", "order-1"},
                      {"streamversion", "1"},
                      {"region", "north"},
                      {"data", {{"note", "Zoë"}}}};
  for (const auto& [name, value] : expected.items()) CHECK(request["events"][0][name] == value);
  CHECK_THAT(request["events"][0]["time"], Catch::StartsWith("1970-01-02T00:00:00"));
}

TEST_CASE("credentials reach the receiver, follow their file, and stay out of errors") {
  const Receiver receiver;
  const auto last_header = [&](const char* name) -> std::string {
    return receiver.requests().back()["headers"][name];
  };
  const auto basic =
      opened(webhook("http://ann:p%40ss@" + receiver.port().address() + "/?key=hunter2"));
  CHECK(basic->destination().topic == receiver.url(""));
  CHECK(outcome_of(*basic, {.type = "Status400"}).error ==
        "HTTP 400: no?[2J thanks for /?key=*** Basic ***");
  CHECK(last_header("authorization") == "Basic YW5uOnBAc3M=");

  const TempFolder folder;
  write_file(folder / "token", "first\n");
  const auto bearer =
      opened(webhook(receiver.url("/#curl.useragent=shop&token_file=" + folder / "token"),
                     {.headers = {{"X-Api-Key", Secret::from_value("k")}}}));
  write_file(folder / "token", "second\n");
  CHECK(outcome_of(*bearer).verdict == Verdict::accepted);
  CHECK(last_header("authorization") == "Bearer second");
  CHECK(last_header("x-api-key") == "k");
  CHECK(last_header("user-agent") == "shop");
  write_file(folder / "token", "third\r\nX-Other: header");
  CHECK_THAT(outage_of(outcome_of(*bearer)), Contains("control character") && !Contains("third"));
}

TEST_CASE("a secret in the path is neither in the destination nor in errors") {
  const Receiver receiver;
  const auto topic_of = [&](const std::string& rest) {
    return webhook(receiver.url(rest))->destination().topic;
  };
  CHECK(topic_of("/events") == receiver.url("/...417baafa"));
  CHECK(topic_of("/events?key=new") == topic_of("/events"));
  CHECK(topic_of("/other") != topic_of("/events"));

  const auto hook = opened(webhook(receiver.url("/hooks/hunter2")));
  CHECK_THAT(outcome_of(*hook, {.type = "Status400"}).error,
             Contains("thanks for ***") && !Contains("hunter2"));
  CHECK(receiver.requests().back()["url"] == "/hooks/hunter2");
}

TEST_CASE("the password of a proxy that libcurl cannot use stays out of errors") {
  const Port unused;
  const std::string proxy = GENERATE("htp://ann:hunter2@127.0.0.1:1", "http://ann:hunter2@[::1");
  const auto hook = opened(webhook("http://" + unused.address(), {.settings = {{"proxy", proxy}}}));
  CHECK_THAT(outage_of(outcome_of(*hook)), Contains("proxy") && !Contains("hunter2"));
}

TEST_CASE("headers too large for libcurl are the event's fault, and no outage") {
  const Receiver receiver;
  const auto outcomes =
      outcomes_of(*opened(webhook(receiver.url("/#mode=binary&concurrency=1"))),
                  {{.type = "Fine", .subject = std::string(2 << 20, 'a')}, {.type = "Fine"}});
  CHECK(outcomes[0].verdict == Verdict::unsendable);
  CHECK_THAT(outcomes[0].error, Contains("the headers need"));
  CHECK(outcomes[1].verdict == Verdict::accepted);
}

TEST_CASE("a topic chosen for a type is another path") {
  const Receiver receiver;
  const TempFolder folder;
  const Store store = open_store(folder);
  store.append("order-1", Expect::any, {{.type = "Paid"}, {.type = "Placed"}}).value();
  const auto start = [&](const std::string& url, const std::string& topic) {
    return Relay::start(store, "hook", webhook(url), {.topics = {{"Paid", topic}}});
  };
  CHECK_THAT(message_of(start(receiver.url("/all"), "@elsewhere")),
             Contains("the topic for \"Paid\" events: \"@elsewhere\" is not a path"));
  start(receiver.url("/all?k=1"), "/paid").value().drain(patiently()).value();
  CHECK_THAT(message_of(start(receiver.url("/all#bach=2"), "/paid")), Contains("bach"));
  CHECK(receiver.requests().at(0)["url"] == "/paid?k=1");
  CHECK(receiver.requests().at(1)["url"] == "/all?k=1");
}

TEST_CASE("a webhook verifies the server's certificate, and shows its own") {
  const Authority authority;
  const Certificate server = authority.issue("server", "IP:127.0.0.1");
  const Certificate client = authority.issue("client");
  const Receiver receiver({"", server.file, server.key_file, authority.file()});
  const auto send = [&](const std::string& host, const Tls& tls) {
    return outcome_of(
        *opened(webhook("https://" + host + ":" + receiver.port().text(), {.tls = tls})));
  };
  const Tls right{true, authority.file(), client.file, client.key_file};
  CHECK(send("127.0.0.1", right).verdict == Verdict::accepted);
  CHECK_THAT(outage_of(send("localhost", right)), Contains("host"));
  CHECK_THAT(outage_of(send("127.0.0.1", {true, "", client.file, client.key_file})),
             Contains("certificate"));
  outage_of(send("127.0.0.1", {.ca_file = authority.file()}));
  CHECK(send("localhost", {true, "", client.file, client.key_file, false}).verdict ==
        Verdict::accepted);
  CHECK(receiver.requests().size() == 2);

  const auto error_of = [](const Tls& tls) {
    return message_of(webhook("https://localhost", {.tls = tls})->open({}));
  };
  CHECK_THAT(error_of({true, "", client.file, server.key_file}), Contains("key_file"));
  CHECK_THAT(error_of({.ca_file = client.key_file}), Contains("ca_file"));
}

TEST_CASE("a bad URL or setting of a webhook is named when it opens") {
  const auto [url, words] = GENERATE(table<std::string, std::string>({
      {"ftp://u:hunter2@localhost/", "http:// or https://"},
      {"http://u:hunter2@localhost:99999/", "Port"},
      {"http://u:hunter2@local host/", "malformed"},
      {"http:///localhost", "host is missing"},
      {"http://localhost/#bach=2", "no parameter \"bach\""},
      {"http://localhost/#batch=many", "batch must be a whole number"},
      {"http://localhost/#concurrency=0", "concurrency"},
      {"http://localhost/#batch=2&mode=binary", "exclude each other"},
      {"http://localhost/#ca_file=/none", "https://"},
      {"https://localhost/#ca_file=/none", "ca_file"},
      {"http://localhost/#signing_secret_env=STELA_NOT_SET", "STELA_NOT_SET"},
      {"http://localhost/#signing_secret_env=PATH", "whsec_"},
      {"http://u:hunter2@localhost/#token_env=PATH", "both"},
      {"http://localhost/#curl.proxi=hunter2", "\"proxi\" does not exist"},
      {"http://localhost/#curl.followlocation=1", "set by Stela"},
      {"http://localhost/#curl.http_version=hunter2", "takes a number"},
  }));
  CHECK_THAT(message_of(webhook(url)->open({})), Contains(words) && !Contains("hunter2"));
}

}  // namespace
}  // namespace stela::testing
