#include <stela/rabbitmq.hpp>

#include "support/testing.hpp"
#include "transports/rabbitmq/confirms.hpp"
#include "transports/rabbitmq/settings.hpp"

namespace stela::testing {
namespace {

using Catch::Contains;

struct Batch {
  Batch() { publish(); }

  void publish() {
    messages.clear();
    for (const EventView& event : events) messages.push_back({event});
    for (Message& message : messages)
      confirms.published(message, 100 * message.event.position.value);
  }

  /// A letter for each: accepted, unavailable, unsendable, or a dot for none.
  std::string verdicts() const {
    std::string letters;
    for (const Message& message : messages) {
      letters += std::string_view(".a??xu?").at(static_cast<std::size_t>(message.outcome.verdict));
    }
    return letters;
  }

  std::vector<EventView> events{{.position = 1, .id = EventIdView("a"), .source = "s"},
                                {.position = 2, .id = EventIdView("b"), .source = "s"},
                                {.position = 3, .id = EventIdView("c"), .source = "s"},
                                {.position = 4, .id = EventIdView("d"), .source = "s"}};
  std::vector<Message> messages;
  amqp::Confirms confirms;
};

TEST_CASE_METHOD(Batch, "confirms come in any order, and one for many spares those answered") {
  confirms.answered(3, false, true);
  CHECK(verdicts() == "..a.");
  confirms.answered(1, false, false);
  confirms.answered(2, true, true);
  CHECK(verdicts() == "uaa.");
  confirms.answered(4, true, false);
  CHECK(verdicts() == "uaau");
  CHECK(confirms.unanswered() == 0);
}

TEST_CASE_METHOD(Batch, "a return is matched by its id") {
  confirms.returned("/s/c");
  confirms.answered(4, true, true);
  CHECK(verdicts() == "aaua");
}

TEST_CASE_METHOD(Batch, "late confirms for an earlier batch settle nothing") {
  confirms.end_batch();
  publish();
  confirms.answered(4, true, true);
  confirms.answered(9, true, true);
  CHECK(verdicts() == "....");
  confirms.answered(6, true, true);
  CHECK(verdicts() == "aa..");
}

TEST_CASE_METHOD(Batch, "only the messages as large as the refused one are oversized") {
  CHECK_FALSE(confirms.blame_oversized("PRECONDITION_FAILED - something else"));
  CHECK(confirms.blame_oversized("PRECONDITION_FAILED - message size 300 is larger than 250"));
  CHECK(verdicts() == "..xx");
}

TEST_CASE("a bad amqp URL or setting is named when it opens") {
  const auto [rest, words] = GENERATE(table<std::string, std::string>({
      {"/", "exchange=NAME"},
      {":0/?exchange=x", "port"},
      {"/?exchange=" + std::string(256, 'x'), "255"},
      {"/?exchange=a%0Ab", "exchange's name"},
      {"/?exchange=x&exchang=y", "no parameter \"exchang\""},
      {"/?exchange=x&frame_max=10", "frame_max"},
      {"/?exchange=x&heartbeat=soon", "heartbeat"},
      {"/?exchange=x&password_env=STELA_NOT_SET", "STELA_NOT_SET"},
      {"/?exchange=x&ca_file=/none", "ca_file"},
  }));
  const std::string url = "amqp://ann:hunter2@127.0.0.1" + rest;
  CHECK_THAT(message_of(rabbitmq(url)->open({})), Contains(words) && !Contains("hunter2"));
  CHECK_THAT(message_of(rabbitmq_source(url, Membership::broadcast())->open()), Contains(words));
}

TEST_CASE("a bad exchange is named before it opens") {
  CHECK_THAT(message_of(rabbitmq("amqp://127.0.0.1?exchange=x")->check(std::string(256, 'x'))),
             Contains("exchange's name"));
  CHECK_THAT(message_of(rabbitmq("amqp://127.0.0.1:0?exchange=x")->check("")), Contains("port"));
}

TEST_CASE("a quorum queue is declared so that redeliveries drop nothing") {
  const auto arguments_for = [](const std::string& type, AmqpTable given = {}) {
    RabbitMqSourceOptions options{.queue_arguments = std::move(given)};
    amqp::resolve("amqp://127.0.0.1?exchange=x&queue_type=" + type, Membership::group("g"), options)
        .value();
    return options.queue_arguments;
  };
  const std::string limit = "x-delivery-limit";
  CHECK(std::get<std::int64_t>(arguments_for("quorum").at(limit)) == INT32_MAX);
  CHECK(std::get<std::int64_t>(arguments_for("quorum", {{limit, 5}}).at(limit)) == 5);
  CHECK_FALSE(arguments_for("classic").contains(limit));
}

TEST_CASE("a RabbitMQ source refuses what it cannot do") {
  const auto error_of = [](const std::string& parameters, const Membership& membership) {
    return message_of(
        rabbitmq_source("amqp://127.0.0.1?exchange=x" + parameters, membership)->open());
  };
  CHECK(error_of("", Membership::group("g")).empty());
  CHECK_THAT(error_of("", Membership::since({})), Contains("keeps no messages"));
  CHECK_THAT(error_of("&max_unacknowledged=0", Membership::group("g")),
             Contains("max_unacknowledged"));
  CHECK_THAT(error_of("&max_unacknowledged=70000", Membership::group("g")), Contains("65535"));
  CHECK_THAT(error_of("&queue_type=stream", Membership::group("g")), Contains("queue_type"));
  CHECK_THAT(error_of("&queue=q", Membership::broadcast()), Contains("names its queue itself"));
}

}  // namespace
}  // namespace stela::testing
