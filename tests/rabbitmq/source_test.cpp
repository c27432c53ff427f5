#include <numeric>

#include "rabbitmq/exchange.hpp"
#include "support/servers/proxy.hpp"

namespace stela::testing {
namespace {

using Catch::Contains;
using Numbers = std::vector<std::uint64_t>;

Numbers versions_heard(const Listener& listener, std::size_t count) {
  Numbers versions;
  for (const Heard& heard : await_arrivals(listener, count)) {
    versions.push_back(heard.event.version.value);
  }
  return versions;
}

Numbers from_to(std::uint64_t first, std::uint64_t last) {
  Numbers numbers(last - first + 1);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

TEST_CASE_METHOD(Exchange, "a source reads what pika sends, and hands over what is no event") {
  const auto listener = listen(member());
  pika("send");
  const std::vector<Heard> heard = await_arrivals(*listener, 5);
  for (std::size_t index = 0; index < 3; ++index) {
    const EventView& event = heard[index].event;
    CHECK(heard[index].error.empty());
    CHECK(heard[index].topic == name);
    CHECK(event.id == std::to_string(index + 1));
    CHECK(event.stream == "Zoë");
    CHECK(event.time == seconds_after_epoch(1'706'693'400));
    CHECK(event.data == R"({"total": 42})");
    CHECK(std::ranges::equal(event.attributes, std::array{AttributeView{"count", "7"}}));
  }
  CHECK(heard[3].event.type == undecodable_type);
  CHECK(heard[3].event.data == "no event");
  CHECK_FALSE(heard[4].error.empty());
}

TEST_CASE_METHOD(Exchange, "in a group, the next source takes over in order where one left off") {
  const std::string type = GENERATE("&queue_type=classic", "&queue_type=quorum");
  const bool is_cut_off = GENERATE(false, true);
  CAPTURE(type, is_cut_off);
  Proxy network(server.port());
  const auto first = listen(rabbitmq_source(url(network.port(), type + "&max_unacknowledged=10"),
                                            Membership::group("billing")),
                            {.acknowledges = false});
  const auto second = listen(member(type));
  const auto relay = start(rabbitmq(url()));
  append(40);
  relay.drain(patiently()).value();
  await_arrivals(*first, 10);
  first->acknowledge(5);
  CHECK(versions_heard(*first, 15) == from_to(1, 15));
  CHECK(second->count() == 0);

  is_cut_off ? network.cut() : first->stop().value();
  CHECK(versions_heard(*second, 35) == from_to(6, 40));
}

TEST_CASE_METHOD(Exchange,
                 "each broadcast source gets all from when it joins, across a lost connection") {
  Proxy network(server.port());
  const auto early = listen(rabbitmq_source(url(), Membership::broadcast()));
  const auto relay = start(rabbitmq(url()));
  append(3);
  relay.drain(patiently()).value();
  const auto late = listen(rabbitmq_source(url(network.port()), Membership::broadcast()));
  network.cut();
  append(3);
  relay.drain(patiently()).value();
  network.mend();
  CHECK(versions_heard(*early, 6) == from_to(1, 6));
  CHECK(versions_heard(*late, 3) == from_to(4, 6));

  early->stop().value();
  late->stop().value();
  CHECK_THAT(outage_of(outcome_of(*opened(rabbitmq(url())))), Contains("unroutable"));
}

TEST_CASE_METHOD(Exchange,
                 "an acknowledgement from before a reconnection settles no other message") {
  Proxy network(server.port());
  auto first = listen(rabbitmq_source(url(network.port()), Membership::group("billing")),
                      {.acknowledges = false});
  const auto relay = start(rabbitmq(url()));
  append(3);
  await_arrivals(*first, 3);
  network.cut();
  network.mend();
  await_arrivals(*first, 6);
  first->acknowledge(4);
  first.reset();
  CHECK(versions_heard(*listen(member()), 2) == from_to(2, 3));
}

TEST_CASE_METHOD(Exchange, "a deleted queue and exchange are made again") {
  const auto listener = listen(member());
  const auto relay = start(rabbitmq(url()));
  append(1);
  relay.drain(patiently()).value();
  await_arrivals(*listener, 1);
  pika("delete", "billing");
  append(1);
  CHECK(versions_heard(*listener, 2) == from_to(1, 2));
}

TEST_CASE_METHOD(Exchange, "without declaring, a source waits for its queue") {
  const Listener listener(member("&declare=false"));
  wait_until([&] { return !listener.trouble().empty(); });
  CHECK_THAT(listener.trouble(), Contains("NOT_FOUND") && Contains("billing@" + name));
  pika("bind", "billing");
  CHECK(outcome_of(*opened(rabbitmq(url()))).verdict == Verdict::accepted);
  CHECK(versions_heard(listener, 1) == from_to(1, 1));
}

}  // namespace
}  // namespace stela::testing
