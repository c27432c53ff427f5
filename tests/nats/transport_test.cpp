#include <csignal>
#include <nats/nats.h>

#include <absl/strings/escaping.h>

#include <stela/relay/replay.hpp>
#include <stela/transport/url.hpp>

#include "nats/fixture.hpp"
#include "support/sending.hpp"
#include "support/servers/certificates.hpp"

using namespace stela;
using namespace stela::testing;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

std::string stream_config(const std::string& more) {
  return R"({"name":"ORDERS","subjects":["orders","audit"])" + more + "}";
}

/// Answers each message for "orders" in JetStream's place.
class Responder {
 public:
  Responder(const Port& port, const char* answer) {
    const auto respond = [](natsConnection* connection, natsSubscription*, natsMsg* message,
                            void* text) {
      natsConnection_PublishString(connection, natsMsg_GetReply(message),
                                   static_cast<const char*>(text));
      natsMsg_Destroy(message);
    };
    REQUIRE(natsConnection_ConnectTo(&connection_, port.address().c_str()) == NATS_OK);
    REQUIRE(natsConnection_Subscribe(&subscription_, connection_, "orders", respond,
                                     const_cast<char*>(answer)) == NATS_OK);
    REQUIRE(natsConnection_Flush(connection_) == NATS_OK);
  }
  Responder(const Responder&) = delete;
  Responder& operator=(const Responder&) = delete;
  ~Responder() {
    natsSubscription_Destroy(subscription_);
    natsConnection_Destroy(connection_);
  }

 private:
  natsConnection* connection_ = nullptr;
  natsSubscription* subscription_ = nullptr;
};

}  // namespace

TEST_CASE("JetStream passes the conformance suite") {
  const auto [mode, pipeline] = GENERATE(
      table<ContentMode, bool>({{ContentMode::structured, false}, {ContentMode::binary, true}}));
  NatsServer server;
  NatsOptions options{.mode = mode, .pipeline = pipeline};
  const auto options_for = [&](const std::string& topic) {
    options.create_stream = topic;
    return options;
  };
  const std::string address = server.port().address();
  require_conformance(
      {.make_transport =
           [&](const auto& topic) { return nats(address, topic, options_for(topic)); },
       .make_source =
           [&](const auto& topic) {
             return nats_source(address, topic, Membership::group("readers"), options_for(topic));
           },
       .outage = server.outage(),
       .stall = server.stall(),
       .oversized_bytes = 1'100'000,
       .keeps_attribute_kinds = mode == ContentMode::structured,
       .max_overshoot = 0});
}

TEST_CASE_METHOD(Nats, "the server holds a binary event as the binding spells it") {
  store.append("order 1", Expect::any, {{.type = "Placed", .data = "[1]", .id = "a"}}).value();
  publish(transport(creating({.mode = ContentMode::binary})));
  const std::string stored = request("$JS.API.STREAM.MSG.GET.ORDERS", R"({"seq":1})");
  CHECK_THAT(stored, Contains(R"("data":"WzFd")"));
  const std::size_t start = stored.find(R"("hdrs":")") + 8;
  std::string headers;
  REQUIRE(absl::Base64Unescape(stored.substr(start, stored.find('"', start) - start), &headers));
  CHECK_THAT(headers, Contains("ce-subject: order%201\r\n") &&
                          Contains("ce-datacontenttype: application/json\r\n") &&
                          Contains("Nats-Msg-Id: /" + store.info().source + "/a/orders\r\n"));
}

TEST_CASE_METHOD(Nats, "the server drops repeats, but not a replay or another subject's copy") {
  request("$JS.API.STREAM.CREATE.ORDERS", stream_config(""));
  const NatsOptions options{.pipeline = GENERATE(false, true)};
  append(10);
  publish(transport(options), "first");
  append(10);
  publish(transport(options), "second");
  CHECK(whole_topic().size() == 20);
  CHECK(replay(store, transport(options), {}).value().delivered == 20);
  CHECK(whole_topic().size() == 40);
  publish(nats(server.port().address(), "audit", options), "third");
  CHECK_THAT(request("$JS.API.STREAM.INFO.ORDERS"), Contains(R"("messages":60,)"));
}

// A single server never gives these answers.
TEST_CASE_METHOD(Nats, "an acknowledgement without a sequence number publishes nothing") {
  const auto [answer, words] = GENERATE(table<const char*, std::string>(
      {{R"({"stream":"ORDERS","seq":0,"duplicate":true})", "has not stored it"},
       {R"({"stream":"ORDERS", "seq": 0, "duplicate": true})", "has not stored it"},
       {R"({"stream":"ORDERS"})", "other than JetStream"}}));
  const auto sender = opened(transport({}));
  const Responder responder(server.port(), answer);
  CHECK_THAT(outage_of(outcome_of(*sender)), Contains(words));
}

TEST_CASE_METHOD(Nats, "an attribute's value hides no other header") {
  const std::string value = GENERATE("", "Nats-Msg-Id", "a Nats-Msg-Id: Nats-Expected-Last-Msg-Id");
  Event event{.type = "Placed", .id = "Nats-Msg-Id"};
  // Many, so that some come before each other header.
  for (char name = 'a'; name <= 'z'; ++name) event.attributes.push_back({{name}, value});
  store.append("order-1", Expect::any, event).value();
  for (const char* relay : {"first", "second"}) {
    publish(transport(creating({.mode = ContentMode::binary})), relay);
  }
  const auto all = whole_topic();
  REQUIRE(all.size() == 1);
  CHECK((all[0].event.id == event.id && all[0].event.version == Version(1)));
  CHECK(std::ranges::count(all[0].event.attributes, value, &AttributeView::value) == 26);
}

TEST_CASE_METHOD(Nats, "create_stream also makes a JetStream stream that was deleted") {
  const Relay relay = start(transport());
  for (int round = 0; round < 2; ++round) {
    append(3);
    CHECK(relay.drain(patiently()).value().undelivered() == 0);
    CHECK_THAT(request("$JS.API.STREAM.DELETE.ORDERS"), Contains(R"("success":true)"));
  }
}

TEST_CASE_METHOD(Nats, "a missing or full JetStream stream is an outage") {
  append(30, 3);
  const Relay relay = start(transport({.pipeline = GENERATE(false, true)}));
  await_outage(relay, "no JetStream stream takes the subject \"orders\"");
  request("$JS.API.STREAM.CREATE.ORDERS", stream_config(R"(,"max_msgs":10,"discard":"new")"));
  await_outage(relay, "maximum messages exceeded");
  request("$JS.API.STREAM.UPDATE.ORDERS", stream_config(""));
  CHECK(relay.drain(patiently()).value().undelivered() == 0);
  CHECK(count_in_order(whole_topic()) == 30);
}

TEST_CASE_METHOD(Nats, "nothing of a stream passes an event that JetStream refuses") {
  request("$JS.API.STREAM.CREATE.ORDERS", stream_config(R"(,"max_msg_size":2000)"));
  append(20);
  store.append("order-0", Expect::any, event_with(std::string(3000, '1'))).value();
  append(20);
  const Relay relay = start(transport({.pipeline = GENERATE(false, true)}));
  CHECK(relay.drain(patiently()).value().held == 20);
  const Publication dead = relay.publication(21).value();
  CHECK(dead.state == PublicationState::dead);
  CHECK_THAT(dead.error, Contains("size exceeds maximum"));
  CHECK(whole_topic().size() == 20);
  request("$JS.API.STREAM.UPDATE.ORDERS", stream_config(""));
  relay.redrive_all().value();
  relay.drain(patiently()).value();
  CHECK(count_in_order(whole_topic()) == 41);
}

TEST_CASE_METHOD(Nats, "two pipelines into one JetStream stream both keep order") {
  const Publishing other;
  append(2000);
  for (int event = 0; event < 20; ++event) {
    other.store.append("other", Expect::any, std::vector(100, event_with("1"))).value();
  }
  const Relay relay = start(transport(creating({.pipeline = true})));
  other.publish(transport(creating({.pipeline = true})));
  relay.drain(patiently()).value();
  CHECK(count_in_order(whole_topic()) == 4000);
}

TEST_CASE_METHOD(Nats, "a server that is killed under load loses and reorders nothing") {
  const Listener listener(source(Membership::group("billing")));
  const Relay relay = start(transport(creating({.pipeline = GENERATE(false, true)})));
  for (std::size_t round = 0; round < 4; ++round) {
    append(3000, 40);
    wait_until([&] { return relay.status().value().cursor > Position(3000 * round); });
    server.kill();
    server.start();
  }
  CHECK(relay.drain(patiently()).value().undelivered() == 0);
  wait_until([&] { return count_in_order(listener.arrivals()) == 12'000; });
}

TEST_CASE_METHOD(Nats, "an event whose acknowledgement times out stays pending") {
  const Relay relay = start(transport(creating({.timeouts = {.connect = 500ms, .answer = 500ms}})));
  append(1);
  relay.drain(patiently()).value();
  server.freeze();
  append(5);
  wait_until([&] { return relay.status().value().outage_since.has_value(); });
  server.thaw();
  CHECK(relay.drain(patiently()).value().undelivered() == 0);
  CHECK(whole_topic().size() == 6);
}

TEST_CASE("NATS's TLS checks the server, and a password comes from a file") {
  const Authority authority;
  const Certificate own = authority.issue("server", "DNS:localhost");
  const Certificate client = authority.issue("client");
  const Nats broker("tls { cert_file: '" + own.file + "', key_file: '" + own.key_file +
                    "', ca_file: '" + authority.file() + "', verify: true }\n" +
                    R"(authorization { user: me, password: 'hunter"2' })");
  broker.append(1);
  const TempFolder secrets;
  write_file(secrets / "password", "hunter\"2\n");
  NatsOptions options =
      Nats::creating({.credentials = {"me", Secret::from_file(secrets / "password")},
                      .tls = {.ca_file = authority.file(),
                              .certificate_file = client.file,
                              .key_file = client.key_file}});
  std::string address = "localhost:" + broker.server.port().text();
  const auto expect_outage = [&](const std::string& words) {
    const Relay relay = broker.start(nats(address, "orders", options));
    await_outage(relay, words);
    CHECK_THAT(relay.status().value().last_error, !Contains("hunter"));
  };
  SECTION("all is right") {
    broker.publish(nats(address, "orders", options));
    CHECK(read_to_end(nats_source(address, "orders", Membership::group("g"), options)).size() == 1);
  }
  SECTION("the authority is unknown") {
    options.tls.ca_file.clear();
    expect_outage("certificate");
  }
  SECTION("the name is another") {
    address = broker.server.port().address();
    expect_outage("mismatch");
    options.tls.verify = false;
    broker.publish(nats(address, "orders", options));
  }
  SECTION("the password is wrong, and then put right") {
    write_file(secrets / "password", "hunter3");
    const Relay relay = broker.start(nats(address, "orders", options));
    await_outage(relay, "uthorization");
    CHECK_THAT(relay.status().value().last_error, !Contains("hunter"));
    write_file(secrets / "password", "hunter\"2");
    CHECK(relay.drain(patiently()).value().undelivered() == 0);
  }
}

TEST_CASE_METHOD(Nats, "TLS never falls back to plain text") {
  append(1);
  await_outage(start(transport(creating({.tls = {.enabled = true}}))), "ecure");
}

TEST_CASE("a token can be a NATS URL's user") {
  const Nats broker("authorization { token: hunter2 }");
  broker.append(1);
  const std::string url =
      "nats://hunter2@" + broker.server.port().address() + "/orders?create_stream=ORDERS&name=shop";
  broker.publish(transport_for(url, nats_url_schemes()).value());
}

TEST_CASE_METHOD(Nats, "the client leaves the process's SIGPIPE alone") {
  append(1);
  publish(transport());
  struct sigaction action{};
  ::sigaction(SIGPIPE, nullptr, &action);
  CHECK(action.sa_handler == SIG_DFL);
}

TEST_CASE_METHOD(Publishing, "a bad NATS URL or setting fails at start-up, by name") {
  const Port nobody;
  const auto [rest, words] = GENERATE(table<std::string, std::string>({
      {"", "subject is empty"},
      {"/a%20b", "has a space"},
      {"/a%0D%0Ab", "control character"},
      {"/a..b", "empty part"},
      {"/a.*", "wildcard"},
      {"/a?create_stream=A.B", "stream's name \"A.B\""},
      {"/a?allow_reconnect=true", "no NATS setting \"allow_reconnect\""},
      {"/a?ping_interval=soon", "\"ping_interval\" has a bad value"},
      {"/a?token_env=STELA_TEST_UNSET", "STELA_TEST_UNSET"},
      {"/a?credentials_file=missing.creds", "missing.creds"},
      {"/a?tls_hostname=broker", "\"tls_hostname\" needs TLS"},
      {"/a?ping_interval=5000", ""},
  }));
  const auto made = transport_for("nats://" + nobody.address() + rest, nats_url_schemes());
  const std::string refusal = made ? refusal_of(*made) : made.error().message;
  CHECK_THAT(refusal, Contains(words));
  CHECK(refusal.empty() == words.empty());
}
