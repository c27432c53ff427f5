#include <thread>

#include <stela/transport/url.hpp>

#include "kafka/fixture.hpp"
#include "support/sending.hpp"
#include "support/servers/certificates.hpp"
#include "support/servers/server.hpp"

using namespace stela;
using namespace stela::testing;
using namespace std::chrono_literals;
using Catch::Contains;

TEST_CASE_METHOD(Kafka, "kcat reads both content modes") {
  store.append("order-1", Expect::any, {{.type = "Placed", .data = "[1]", .id = "a"}}).value();
  SECTION("structured") {
    publish(transport());
    CHECK_THAT(records("%k|%h|%s"),
               Catch::StartsWith(R"(order-1|content-type=application/cloudevents+json|)"
                                 R"({"specversion":"1.0","id":"a",)") &&
                   Contains(R"("stelastore":")" + store.info().id + R"(/1","data":[1]})"));
  }
  SECTION("binary") {
    store.append("order-1", Expect::any, {{.type = "Emptied"}}).value();
    publish(transport({.mode = ContentMode::binary}));
    CHECK_THAT(records("%h|%s\n"),
               Contains("content-type=application/json,ce_specversion=1.0,ce_id=a,") &&
                   Contains("ce_streamversion=1,") && Contains("|[1]\n") && Contains("|NULL\n"));
  }
}

TEST_CASE_METHOD(Kafka, "the key is the partitionkey or the stream, and is hashed as in Java") {
  // Kafka's own tests give these keys the murmur2 hashes -973932308, -790332482 and 479470107.
  store.append("21", Expect::any, event_with("1")).value();
  store.append("foobar", Expect::any, event_with("2")).value();
  store.append("21", Expect::any, {{.type = "T", .attributes = {{"partitionkey", "abc"}}}}).value();
  cluster.create_topic("wide", 97);
  publish(kafka(cluster.address(), "wide"));
  const auto placed = [](const std::string& key, std::int32_t hash) {
    return Contains("<" + key + " " + std::to_string((hash & INT32_MAX) % 97) + ">");
  };
  CHECK_THAT(kcat({"-t", "wide", "-C", "-e", "-q", "-f", "<%k %p>"}),
             placed("21", -973932308) && placed("foobar", -790332482) && placed("abc", 479470107));
}

TEST_CASE_METHOD(Kafka, "nothing of a stream passes a record batch that is refused") {
  // The mock checks no sequence numbers, so this shows that a run never spans two batches.
  // librdkafka has several in flight only if they have few records.
  const Relay relay = start(transport({.settings = {{"batch.size", "6000"}}}));
  const auto fine = RD_KAFKA_RESP_ERR_NO_ERROR;
  const auto error =
      GENERATE(RD_KAFKA_RESP_ERR_INVALID_RECORD, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
               RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  cluster.refuse_next({fine, fine, error});
  cluster.delay_answers(30);  // so that later batches would be under way
  store.append("a", Expect::any, std::vector(16, event_with(std::string(1800, '1')))).value();
  CHECK(relay.drain(patiently()).value().undelivered() == 0);
  CHECK(count_in_order(whole_topic()) == 16);
}

TEST_CASE_METHOD(Kafka,
                 "a record that the broker refuses alone is a dead letter, and holds its stream") {
  const auto [error, words] = GENERATE(table<rd_kafka_resp_err_t, std::string>(
      {{RD_KAFKA_RESP_ERR_INVALID_RECORD, "validate record"},
       {RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, "too large"}}));
  // Version 1 is taken; 2 to 5 are refused together; 2 is taken alone, and 3 is not.
  cluster.refuse_next({RD_KAFKA_RESP_ERR_NO_ERROR, error, RD_KAFKA_RESP_ERR_NO_ERROR, error});
  append(5);
  const Relay relay = start(transport());
  const RelayStatus status = relay.drain(patiently()).value();
  CHECK(status.dead == 1);
  CHECK(status.held == 2);
  CHECK_THAT(relay.publication(3).value().error, Contains(words));
  CHECK(whole_topic().size() == 2);
  relay.redrive_all().value();
  CHECK(relay.drain(patiently()).value().undelivered() == 0);
  CHECK(count_in_order(whole_topic()) == 5);
}

TEST_CASE_METHOD(Kafka, "an event whose answer times out stays pending") {
  const Relay relay = start(transport({.timeouts = {.answer = 1500ms}}));
  append(1);
  relay.drain(patiently()).value();
  cluster.stall().begin();
  append(20, 2);
  await_outage(relay, "timed out");
  CHECK(relay.publication(2).value().attempts == 0);
  cluster.stall().end();
  CHECK(relay.drain(patiently()).value().undelivered() == 0);
  CHECK(count_in_order(whole_topic()) == 21);
}

TEST_CASE_METHOD(Kafka,
                 "brokers that restart and change leaders under load lose and reorder nothing") {
  const Relay relay = start(transport(brisk_options()));
  for (int round = 0; round < 6; ++round) {
    append(1000, 7);
    wait_until([&] { return relay.status().value().cursor > Position(1000 * round); });
    if (round % 2 == 0) cluster.outage().begin();
    rd_kafka_mock_partition_set_leader(cluster.handle(), "orders", round % partitions,
                                       1 + round % 3);
    cluster.refuse_next({RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS});
    cluster.outage().end();
  }
  CHECK(relay.drain(patiently()).value().undelivered() == 0);
  CHECK(count_in_order(whole_topic()) == 6000);
}

TEST_CASE_METHOD(Kafka, "a partition without a leader is named, and not waited out") {
  rd_kafka_mock_partition_set_leader(cluster.handle(), "orders", 2, -1);
  append(16, 16);
  const Relay relay = start(transport({.timeouts = {.answer = 1h}}));
  await_outage(relay, "partition 2 has no leader");
  CHECK(relay.status().value().undelivered() < 16);
  rd_kafka_mock_partition_set_leader(cluster.handle(), "orders", 2, 1);
  CHECK(relay.drain(patiently()).value().undelivered() == 0);
  CHECK(count_in_order(whole_topic()) == 16);
}

TEST_CASE_METHOD(Kafka,
                 "a producer that is slow to start still serves the partitions with leaders") {
  rd_kafka_mock_partition_set_leader(cluster.handle(), "orders", 2, -1);
  cluster.delay_answers(400);  // of which it needs several before its first record
  const auto sender = opened(transport({.timeouts = {.connect = 1h, .answer = 1h}}));
  const auto outcomes = outcomes_of(*sender, std::vector(16, event_with("1")));
  CHECK(std::ranges::count(outcomes, Verdict::accepted, &Outcome::verdict) > 0);
  CHECK(std::ranges::count(outcomes, Verdict::unavailable, &Outcome::verdict) > 0);
}

TEST_CASE_METHOD(Kafka,
                 "a new producer gives up on a topic without leaders after connect_timeout") {
  cluster.create_topic("narrow", 1);
  rd_kafka_mock_partition_set_leader(cluster.handle(), "narrow", 0, -1);
  const auto sender =
      opened(kafka(cluster.address(), "narrow", {.timeouts = {.connect = 2s, .answer = 1h}}));
  CHECK_THAT(outage_of(outcome_of(*sender)), Contains("partition 0 has no leader"));
}

TEST_CASE_METHOD(Kafka, "a timestamp that the broker refuses is an outage") {
  cluster.refuse_next({RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP});
  const auto sender = opened(transport());
  CHECK_THAT(outage_of(outcome_of(*sender)), Contains("timestamp"));
  CHECK(outcome_of(*sender).verdict == Verdict::accepted);
}

TEST_CASE_METHOD(Kafka, "a topic that is missing or forbidden is an outage") {
  const auto [error, words] = GENERATE(table<rd_kafka_resp_err_t, std::string>(
      {{RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, "Unknown topic"},
       {RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED, "authorization"}}));
  rd_kafka_mock_topic_set_error(cluster.handle(), "orders", error);
  append(4, 4);
  const Relay relay = start(transport({.timeouts = {.answer = 4s}}));
  await_outage(relay, words);
  rd_kafka_mock_topic_set_error(cluster.handle(), "orders", RD_KAFKA_RESP_ERR_NO_ERROR);
  CHECK(relay.drain(patiently()).value().undelivered() == 0);
}

TEST_CASE_METHOD(Publishing, "a bad Kafka URL or setting fails at start-up, by name") {
  const Port nobody;
  const auto [rest, words] = GENERATE(table<std::string, std::string>({
      {"", "topic \"\""},
      {"/a b", "topic \"a b\""},
      {"/t?acks=1", "\"acks\" cannot be changed"},
      {"/t?topic.request.required.acks=0", "\"request.required.acks\" cannot"},
      {"/t?enable.idempotence=false", "\"enable.idempotence\" cannot"},
      {"/t?partitioner=random", "\"partitioner\" cannot"},
      {"/t?lingr.ms=1", "no Kafka setting \"lingr.ms\""},
      {"/t?password=hunter2", "no Kafka setting \"password\""},
      {"/t?compression.type=zip", "\"compression.type\" has a bad value"},
      {"/t?max.in.flight=6", "max.in.flight"},
      {"/t?user=me", "a user and a password"},
      {"/t?ssl.key.password_env=STELA_TEST_UNSET", "STELA_TEST_UNSET"},
      {"/t?ssl.ca.location=ca.pem", "\"ssl.ca.location\" would have no effect"},
      {"/t?tls=true&security.protocol=PLAINTEXT", "\"tls\" would have no effect"},
      {"/t?tls=true&sasl.password=hunter2", "\"sasl.password\" would have no effect"},
      {"/t?security.protocol=SSL&ssl.cipher.suites=HIGH", ""},
      {"/t?acks=all&compression.type=lz4", ""},
  }));
  const auto made = transport_for("kafka://" + nobody.address() + rest, kafka_url_schemes());
  const std::string refusal = made ? refusal_of(*made) : made.error().message;
  CHECK_THAT(refusal, Contains(words) && !Contains("hunter2"));
  CHECK(refusal.empty() == words.empty());
}

// The mock has no TLS, so the other side is OpenSSL's server, which reports a client's certificate.
// A client shows that only to a server that it trusts.
TEST_CASE_METHOD(Publishing, "Kafka's TLS checks the broker's certificate and name") {
  const Authority authority;
  const auto [hosts, trusts] = GENERATE(table<std::string, bool>(
      {{"DNS:localhost", true}, {"DNS:localhost", false}, {"DNS:elsewhere.invalid", true}}));
  const Certificate server = authority.issue("server", hosts);
  const Certificate client = authority.issue("client");
  const Port port;
  const Process peer(tied_to_this_thread(
      {"openssl", "s_server", "-quiet", "-accept", port.address(), "-cert", server.file, "-key",
       server.key_file, "-CAfile", authority.file(), "-Verify", "1", "-verify_return_error"}));
  wait_until([&] { return static_cast<bool>(port.connect()); });
  append(1);
  const Tls tls{.ca_file = trusts ? authority.file() : "",
                .certificate_file = client.file,
                .key_file = client.key_file};
  const Relay relay = start(kafka("localhost:" + port.text(), "orders",
                                  {.tls = tls, .settings = {{"broker.address.family", "v4"}}}));
  const auto has_spoken = [&] { return peer.err().find("depth=0") != std::string::npos; };
  if (trusts && hosts == "DNS:localhost") {
    wait_until(has_spoken);
  } else {
    await_outage(relay, "certificate verify failed");
    CHECK(!has_spoken());
  }
}

TEST_CASE_METHOD(Kafka, "a password that the broker does not take is an outage, and is not shown") {
  append(1);
  const Relay relay = start(transport({.credentials = {"me", Secret::from_value("hunter2")}}));
  await_outage(relay, "SASL");
  CHECK_THAT(relay.status().value().last_error, !Contains("hunter2"));
}
