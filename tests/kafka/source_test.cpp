#include <set>
#include <thread>

#include <spdlog/logger.h>
#include <spdlog/sinks/ringbuffer_sink.h>

#include <stela/base/logging.hpp>
#include <stela/follow/follow.hpp>

#include "kafka/fixture.hpp"
#include "transports/kafka/consumer.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

TEST_CASE_METHOD(Kafka, "a source reads what kcat writes") {
  kcat({"-P", "-p", "0"}, R"({"specversion":"1.0","id":"1","source":"till","type":"A","data":7})"
                          "\nnot an event\nnot an event\n");
  kcat({"-P", "-p", "0", "-H", "ce_specversion=1.0", "-H", "ce_id=2", "-H", "ce_source=till", "-H",
        "ce_type=B", "-H", "ce_subject=100%25 é", "-H", "content-type=text/plain"},
       "hello\n");
  const auto all = whole_topic();
  REQUIRE(all.size() == 4);
  CHECK((all[0].event.stream == "till" && all[0].event.data == "7" && all[0].topic == "orders"));
  CHECK(all[1].event.type == undecodable_type);
  CHECK_THAT(all[1].error, Contains("ce_specversion"));
  CHECK(all[1].event.id != all[2].event.id);
  CHECK(all[3].event.stream == "100%25 é");
  CHECK((all[3].event.data == "hello" && all[3].event.content_type == "text/plain"));
}

TEST_CASE_METHOD(Kafka, "each broadcast source gets all from when it joins") {
  append(10, 10);
  publish(transport());
  const Listener first(source(Membership::broadcast()));
  const Listener second(source(Membership::broadcast()));
  await_caught_up(first);
  await_caught_up(second);
  append(20, 10);
  publish(transport());
  for (const Listener* listener : {&first, &second}) {
    await_count(*listener, 20);
    for (const auto& arrival : listener->arrivals()) CHECK(arrival.event.position > 10);
  }
}

// The mock finds no record for any time.
TEST_CASE_METHOD(Kafka, "reading from a time misses no record that comes just after the search") {
  kcat({"-P", "-p", "1"}, "a\nb\n");
  const Time later = std::chrono::system_clock::now() + std::chrono::milliseconds(1);
  kafka_client::Consumer consumer;
  consumer
      .start({cluster.address(), "orders", {}}, Membership::since(later),
             std::make_shared<Doorbell>())
      .value();
  const std::chrono::seconds patience(30);
  REQUIRE(consumer.count_partitions(patience).value() == partitions);
  const auto places =
      consumer
          .places_at(partitions, later.time_since_epoch() / std::chrono::milliseconds(1), patience)
          .value();
  CHECK(places.at(0).offset == 0);
  CHECK(places.at(1).offset == 2);
}

TEST_CASE_METHOD(Kafka, "records that retention has deleted are skipped with a warning") {
  std::string lines;
  for (int line = 0; line < 8; ++line) lines += std::string(900'000, 'x') + '\n';
  kcat({"-P", "-p", "0"}, lines);  // more than the mock keeps
  const auto warnings = std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(10);
  warnings->set_level(spdlog::level::warn);
  set_logger(std::make_shared<spdlog::logger>("host", warnings));
  kafka_client::Consumer consumer;
  consumer
      .start({cluster.address(), "orders", brisk_options()}, Membership::broadcast(),
             std::make_shared<Doorbell>())
      .value();
  consumer.read_from({.partition = 0, .offset = 0}).value();
  kafka_client::Record first;
  wait_until([&] { return (first = consumer.take()) != nullptr; });
  set_logger(nullptr);
  CHECK(first->offset > 0);
  REQUIRE(warnings->last_formatted().size() == 1);
  CHECK_THAT(warnings->last_formatted()[0], Contains("retention") && Contains("orders [0]"));
}

TEST_CASE_METHOD(Kafka, "a group shares out its partitions") {
  const Listener first(source(Membership::group("billing")));
  const Listener second(source(Membership::group("billing")));
  const Relay relay = start(transport());
  // Events flow while the members settle.
  wait_until([&] {
    append(20, 20);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return first.count() != 0 && second.count() != 0;
  });
  std::set<Position> positions;
  wait_until([&] {
    for (const Listener* member : {&first, &second}) {
      for (const auto& arrival : member->arrivals()) positions.insert(arrival.event.position);
    }
    return store.position() == positions.size();
  });
  CHECK(std::min(first.count(), second.count()) < positions.size());
}

// Cooperatively, because in an eager rebalance the mock expels a member after its session's length,
// where a real broker waits for max.poll.interval.ms.
TEST_CASE_METHOD(Kafka, "a partition does not move while its messages are being handled") {
  KafkaOptions options = brisk_options();
  options.settings["partition.assignment.strategy"] = "cooperative-sticky";
  append(40, 20);
  publish(transport());
  Listener first(source(Membership::group("billing"), options), {.acknowledges = false});
  await_count(first, 40);
  // The mock starts over if the leader syncs first. This holds it back, as it asks one more thing.
  cluster.delay_answers(150);
  const Listener second(source(Membership::group("billing"), options));
  await_caught_up(second);                               // with no partition yet
  std::this_thread::sleep_for(std::chrono::seconds(4));  // enough for the mock's second round
  CHECK(second.count() == 0);
  first.set_acknowledging(true);
  append(20, 20);
  publish(transport());
  await_count(second, 1);
}

TEST_CASE_METHOD(Kafka, "a source names a missing topic, and reads it once it is there") {
  rd_kafka_mock_topic_set_error(cluster.handle(), "orders",
                                RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  const Listener listener(source(Membership::broadcast()));
  wait_until([&] { return listener.trouble().find("no such topic") != std::string::npos; });
  CHECK(!listener.caught_up_at());
  rd_kafka_mock_topic_set_error(cluster.handle(), "orders", RD_KAFKA_RESP_ERR_NO_ERROR);
  append(3);
  publish(transport());
  await_count(listener, 3);
  wait_until([&] { return listener.trouble().empty(); });
}

TEST_CASE_METHOD(Kafka, "a source refuses settings that would lose events") {
  const std::string name = GENERATE("enable.auto.offset.store", "auto.offset.reset", "group.id");
  CHECK_THAT(message_of(source(Membership::group("g"), {.settings = {{name, "true"}}})->open()),
             Contains(name) && Contains("cannot be changed"));
  CHECK_THAT(message_of(source(Membership::group(""))->open()), Contains("group's name"));
}

TEST_CASE_METHOD(Kafka, "a follower is built from partitions, with a notice for a skipped event") {
  append(200, 20);
  store.append("order-3", Expect::any, event_with(std::string(1'100'000, '1'))).value();
  append(200, 20);
  const Relay relay = start(transport({.mode = ContentMode::binary}));
  relay.drain(patiently()).value();
  CHECK(relay.skip_all().value() == 1);
  relay.drain(patiently()).value();
  const Publishing follower;
  const Followed followed =
      follow(follower.store, source(follower_group(follower.store)), {.drain = true}).value();
  CHECK(followed.stored == 401);
  CHECK(events_in(follower.store, "order-3").at(10).type == skipped_type);
}
