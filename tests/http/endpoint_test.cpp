#include <csignal>
#include <future>
#include <sys/socket.h>

#include "base/write_all.hpp"
#include "http/receiver.hpp"
#include "support/servers/certificates.hpp"
#include "support/servers/proxy.hpp"

namespace stela::testing {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using Catch::StartsWith;

const std::string structured = "Content-Type: application/cloudevents+json\r\n";
const std::string batched = "Content-Type: application/cloudevents-batch+json\r\n";
const std::string sound = R"({"specversion":"1.0","id":"1","source":"s","type":"T"})";

struct Endpoint {
  std::string url(const std::string& rest = "/") const { return "http://" + port.address() + rest; }

  FileDescriptor begin(const std::string& head, const std::string& body) const {
    FileDescriptor socket = port.connect();
    if (!write_all(socket, head + "Host: test\r\nConnection: close\r\n\r\n" + body)) {
      throw std::runtime_error("cannot send a request");
    }
    return socket;
  }

  FileDescriptor begin_post(const std::string& headers, const std::string& body) const {
    const std::string length = "Content-Length: " + std::to_string(body.size()) + "\r\n";
    return begin("POST / HTTP/1.1\r\n" + headers + length, body);
  }

  /// From the status on.
  static std::string answer(const FileDescriptor& socket) {
    std::string text(4096, '\0');
    text.resize(std::max<ssize_t>(0, ::recv(socket.get(), text.data(), text.size(), MSG_WAITALL)));
    return text.substr(text.find(' ') + 1);
  }

  std::string post(const std::string& headers, const std::string& body) const {
    return answer(begin_post(headers, body));
  }

  Port port;
};

TEST_CASE_METHOD(Endpoint, "a webhook and an endpoint conform") {
  const std::string options = GENERATE("", "#mode=binary", "#batch=50");
  CAPTURE(options);
  Proxy network(port);
  const Secret key = Secret::from_value(signing_secret);
  const std::string origin = "http://" + network.port().address();
  require_conformance({
      .make_transport =
          [&](auto& topic) {
            return webhook(origin + "/" + topic + options, {.signing_secret = key});
          },
      .make_source =
          [&](auto& topic) {
            return http_endpoint(
                port.number(),
                {.path = "/" + topic, .signing_secret = key, .max_body_bytes = 1 << 20});
          },
      .outage = network.outage(),
      .stall = network.stall(),
      .oversized_bytes = 2 << 20,
      .has_broker = false,
      .keeps_attribute_kinds = options != "#mode=binary",
      .max_overshoot = 50,
  });
}

TEST_CASE_METHOD(Endpoint, "the endpoint reads the CloudEvents SDK, and checks its signatures") {
  const Listener listener(
      http_endpoint(port.number(), {.signing_secret = Secret::from_value(signing_secret)}));
  const Finished sent = Process({"node", script("http/sender.mjs"), url(), signing_secret}).wait();
  INFO(sent.err);
  CHECK(sent.out == "binary 204\nstructured 204\nbatch 204\nstale 401\nearly 401\naltered 401\n");
  CHECK_THAT(post(structured, sound), StartsWith("401"));
  Texts ids;
  for (const Heard& heard : listener.arrivals()) {
    ids.push_back(heard.event.id.str());
    CHECK(heard.event.stream == "order-17");
    CHECK(heard.event.context.correlation_id == "checkout-1");
    CHECK(heard.event.time == seconds_after_epoch(1'706'693'400));
    CHECK(heard.event.data == R"({"total":42,"note":"Zoë"})");
  }
  CHECK(ids == Texts{"1", "2", "3", "4"});
}

TEST_CASE_METHOD(Endpoint, "only a request whose events are all acknowledged succeeds") {
  Listener listener(http_endpoint(port.number()), {.acknowledges = false, .room = 3});
  const FileDescriptor single = begin_post(structured, sound);
  await_arrivals(listener, 1);
  const FileDescriptor batch = begin_post(batched, "[" + sound + "," + sound + "]");
  await_arrivals(listener, 3);
  CHECK_THAT(post(structured, sound), StartsWith("503") && Contains("no room"));
  listener.acknowledge(2);
  CHECK_THAT(answer(single), StartsWith("204"));
  CHECK(listener.stop());
  CHECK_THAT(answer(batch), StartsWith("503") && Contains("Retry-After: 1"));
  CHECK(listener.count() == 3);
  CHECK_FALSE(port.connect());
}

TEST_CASE_METHOD(Endpoint, "a request that is never acknowledged times out") {
  const Listener listener(http_endpoint(port.number(), {.acknowledge_timeout = 20ms}),
                          {.acknowledges = false});
  CHECK_THAT(post(structured, sound), StartsWith("503") && Contains("too long"));
}

TEST_CASE_METHOD(Endpoint,
                 "what cannot be decoded is refused with its reason, and not handed over") {
  const Listener listener(http_endpoint(port.number(), {.max_body_bytes = 1000}));
  CHECK_THAT(post(structured, "{"), StartsWith("400"));
  CHECK_THAT(post(batched, "[" + sound + ",{}]"), StartsWith("400") && Contains("is missing"));
  CHECK_THAT(post("ce-specversion: 1.0\r\nce-id: 1\r\n", ""),
             StartsWith("400") && Contains("source"));
  CHECK_THAT(post("Content-Type: text/plain\r\n", sound), StartsWith("415"));
  CHECK_THAT(post("Content-Type: application/cloudevents+avro\r\n", "x"), StartsWith("415"));
  CHECK_THAT(post(structured + "Content-Encoding: gzip\r\n", sound), StartsWith("415"));
  CHECK_THAT(post(structured, std::string(5 << 20, ' ')), StartsWith("413") && Contains("1000"));
  const std::string chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n" + structured;
  CHECK_THAT(answer(begin(chunked, "800\r\n" + std::string(0x800, ' ') + "\r\n0\r\n\r\n")),
             StartsWith("413"));
  CHECK_THAT(answer(begin("GET / HTTP/1.1\r\n", "")), StartsWith("405") && Contains("Allow: POST"));
  CHECK_THAT(answer(begin("POST /other HTTP/1.1\r\n", "")), StartsWith("404"));
  CHECK_THAT(post(batched, "[]"), StartsWith("204"));
  CHECK(listener.count() == 0);
  CHECK_THAT(post("Content-Type: application/json\r\n", sound), StartsWith("204"));
}

TEST_CASE_METHOD(Endpoint, "headers, and all unfinished bodies together, are bounded") {
  constexpr std::size_t largest = 5 << 20;
  const Listener listener(http_endpoint(port.number(), {.max_body_bytes = largest}));
  const FileDescriptor verbose = port.connect();
  const std::string head = "POST / HTTP/1.1\r\nLong: " + std::string(70'000, 'x');
  ::send(verbose.get(), head.data(), head.size(), MSG_NOSIGNAL);
  CHECK_THAT(answer(verbose), StartsWith("431"));

  const std::string large =
      "POST / HTTP/1.1\r\n" + structured + "Content-Length: " + std::to_string(largest) + "\r\n";
  std::vector<FileDescriptor> unfinished(4);
  for (FileDescriptor& socket : unfinished) {
    socket = begin(large, std::string(largest - 1, ' '));
  }
  wait_until([&] { return post(structured, sound).starts_with("503"); });
  unfinished.clear();
  wait_until([&] { return post(structured, sound).starts_with("204"); });
}

TEST_CASE_METHOD(Endpoint, "the handshake admits the allowed origins") {
  const Listener listener(http_endpoint(port.number(), {.allowed_origins = {"shop.example"}}));
  const auto ask = [&](const std::string& origin) {
    return answer(begin("OPTIONS / HTTP/1.1\r\nWebHook-Request-Origin: " + origin + "\r\n", ""));
  };
  CHECK_THAT(ask("shop.example"), StartsWith("200") && Contains("WebHook-Allowed-Rate: *") &&
                                      Contains("WebHook-Allowed-Origin: shop.example"));
  CHECK_THAT(ask("other.example"), StartsWith("403") && !Contains("WebHook-Allowed"));
}

TEST_CASE_METHOD(Endpoint, "the endpoint asks for its token or password") {
  const Secret secret = Secret::from_value("pw");
  const bool is_basic = GENERATE(true, false);
  const Listener listener(
      http_endpoint(port.number(), is_basic ? HttpEndpointOptions{.credentials = {"ann", secret}}
                                            : HttpEndpointOptions{.token = secret}));
  const std::string right = is_basic ? "basic YW5uOnB3" : "Bearer pw";
  CHECK_THAT(post(structured, sound), StartsWith("401") && Contains("WWW-Authenticate"));
  CHECK_THAT(post(structured + "Authorization: " + right + "x\r\n", sound), StartsWith("401"));
  CHECK(listener.count() == 0);
  CHECK_THAT(post(structured + "Authorization: " + right + "\r\n", sound), StartsWith("204"));
}

TEST_CASE_METHOD(Endpoint,
                 "over TLS, the endpoint takes only senders that its authority vouches for") {
  const Authority authority;
  const Authority stranger;
  const auto tls_of = [&](const Certificate& own) {
    return Tls{true, authority.file(), own.file, own.key_file};
  };
  const Listener listener(http_endpoint(port.number(), {.tls = tls_of(authority.issue("server"))}));
  const auto send = [&](const Tls& tls) {
    return outcome_of(*opened(webhook("https://" + port.address(), {.tls = tls})));
  };
  CHECK(outage_of(send(tls_of({}))) == "HTTP 403");
  outage_of(send(tls_of(stranger.issue("client"))));
  outage_of(outcome_of(*opened(webhook(url()))));
  CHECK(listener.count() == 0);
  CHECK(send(tls_of(authority.issue("client"))).verdict == Verdict::accepted);
}

TEST_CASE_METHOD(Endpoint,
                 "senders that hang up raise no SIGPIPE, whose handling stays the host's") {
  const Authority authority;
  const Certificate own = authority.issue("server");
  const bool secure = GENERATE(false, true);
  std::signal(SIGPIPE, SIG_DFL);
  const Tls tls = secure ? Tls{true, "", own.file, own.key_file} : Tls();
  Listener listener(http_endpoint(port.number(), {.tls = tls}), {.acknowledges = false});
  const std::string target = secure ? "https://" + port.address() + "#verify=false" : url();
  const auto hook = opened(webhook(target));
  std::stop_source stop;
  auto sent = std::async(
      [&] { return outcomes_of(*hook, std::vector<Event>(8, event_with("1")), stop.get_token()); });
  await_arrivals(listener, 8);
  stop.request_stop();
  CHECK(sent.get().front().verdict == Verdict::unsent);

  listener.set_acknowledging(true);
  CHECK(outcome_of(*hook).verdict == Verdict::accepted);
  CHECK(listener.stop());
  outage_of(outcome_of(*hook));
  CHECK(std::signal(SIGPIPE, SIG_DFL) == SIG_DFL);
}

TEST_CASE_METHOD(Endpoint, "a bad setting of an endpoint is named when it opens") {
  const auto error_of = [&](const HttpEndpointOptions& options) {
    return message_of(http_endpoint(port.number(), options)->open());
  };
  const Authority authority;
  CHECK_THAT(error_of({.path = "events"}), Contains("slash"));
  CHECK_THAT(error_of({.token = Secret::from_env("STELA_NOT_SET")}), Contains("STELA_NOT_SET"));
  CHECK_THAT(error_of({.tls = {.enabled = true}}), Contains("certificate_file"));
  CHECK_THAT(error_of({.tls = {true, "", authority.file(), authority.issue("other").key_file}}),
             Contains("key_file"));
  const FileDescriptor taken = port.listen();
  CHECK_THAT(error_of({}), Contains(port.address()) && Contains("in use"));
}

TEST_CASE_METHOD(Endpoint, "an endpoint comes from a URL, and connections past its limit wait") {
  const auto source_at = [&](const std::string& rest) { return http_endpoint_at(url(rest)); };
  CHECK_THAT(message_of(source_at("/?max_connections=1")), Contains("follow a #"));
  CHECK_THAT(message_of(source_at("/#timeout=2s")), Contains("no parameter"));
  for (const std::string name : {"idle_timeout", "acknowledge_timeout"}) {
    CHECK_THAT(message_of(source_at("/#" + name + "=25h")), Contains(name + " must be from"));
  }
  Listener listener(source_at("/#max_connections=1").value(), {.acknowledges = false});
  FileDescriptor first = begin_post(structured, sound);
  await_arrivals(listener, 1);
  const FileDescriptor second = begin_post(structured, sound);
  std::this_thread::sleep_for(100ms);
  CHECK(listener.count() == 1);
  listener.set_acknowledging(true);
  CHECK_THAT(answer(std::exchange(first, FileDescriptor())), StartsWith("204"));
  await_arrivals(listener, 2);
  CHECK_THAT(answer(second), StartsWith("204"));
}

TEST_CASE("the command relays and replays to a webhook that is killed under load") {
  Receiver receiver;
  const Publishing publishing;
  publishing.append(600, 20);
  publishing.store.close().value();
  const TempFolder& folder = publishing.folder;
  Process relay({program("stela"), "relay", folder.path(), "--to", receiver.url(), "--drain",
                 "--max-attempts", "1"});
  wait_until([&] { return receiver.log().size() > 20'000; });
  receiver.freeze();
  std::vector<nlohmann::json> requests = receiver.requests();
  receiver.kill();
  receiver.start();
  CHECK(relay.wait().status == 0);

  std::ranges::copy(receiver.requests(), std::back_inserter(requests));
  std::map<std::string, int> versions;
  for (const nlohmann::json& request : requests) {
    const nlohmann::json& event = request["events"][0];
    const int version = std::stoi(event["streamversion"].get<std::string>());
    int& reached = versions[event["stream"]];
    REQUIRE(version <= reached + 1);
    reached = std::max(reached, version);
  }
  CHECK(std::ranges::count(versions, 30, [](auto& stream) { return stream.second; }) == 20);

  const std::size_t before = receiver.requests().size();
  Process replay(
      {program("stela"), "replay", folder.path(), "--to", receiver.url(), "--from", "599"});
  CHECK(replay.wait().status == 0);
  CHECK(receiver.requests().size() == before + 2);
}

}  // namespace
}  // namespace stela::testing
