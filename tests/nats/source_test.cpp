#include "nats/fixture.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

TEST_CASE_METHOD(Nats, "a source reads what another publisher writes, through a wildcard") {
  request("$JS.API.STREAM.CREATE.SHOP", R"({"name":"SHOP","subjects":["shop.>"]})");
  request("shop.a", R"({"specversion":"1.0","id":"1","source":"till","type":"A","data":7})");
  request("shop.a.unwanted", "1");
  request("shop.b", "hello",
          "ce-specversion: 1.0\r\nce-id: 2\r\nce-source: till\r\nce-type: B\r\n"
          "ce-subject: 100%25%20%C3%A9\r\nce-datacontenttype: text/plain\r\n");
  request("shop.b", "", "Status: 100\r\n");
  const auto all =
      read_to_end(nats_source(server.port().address(), "shop.*", Membership::group("a.b c")));
  REQUIRE(all.size() == 3);
  CHECK((all[0].event.stream == "till" && all[0].event.data == "7" && all[0].topic == "shop.a"));
  CHECK(all[1].event.stream == "100% é");
  CHECK((all[1].event.data == "hello" && all[1].event.content_type == "text/plain"));
  CHECK(all[2].event.type == undecodable_type);
}

TEST_CASE_METHOD(Nats, "a source reads empty headers, and those whose names start alike") {
  request("$JS.API.STREAM.CREATE.ORDERS", R"({"name":"ORDERS","subjects":["orders"]})");
  std::string headers =
      "ce-none: \r\nce-specversion: 1.0\r\nce-id: 1\r\nce-source: till\r\nce-type: A\r\n";
  for (std::size_t length = 60; length > 0; --length) {
    headers += "ce-" + std::string(length, 'a') + ": " + std::to_string(length) + "\r\n";
  }
  request("orders", "1", headers + "ce-last:\r\n");
  const auto all = whole_topic();
  REQUIRE(all.at(0).event.attributes.size() == 62);
  for (const auto& [name, value, kind] : all[0].event.attributes) {
    CHECK(value == (name.starts_with('a') ? std::to_string(name.size()) : ""));
  }
}

TEST_CASE_METHOD(Nats, "each broadcast source gets all from when it joins, through a restart") {
  append(10);
  publish(transport());
  const Listener first(source(Membership::broadcast()));
  const Listener second(source(Membership::broadcast()));
  await_caught_up(first);
  await_caught_up(second);
  for (int round = 0; round < 2; ++round) {
    server.kill();
    server.start();
    append(10);
    publish(transport());
  }
  for (const Listener* listener : {&first, &second}) {
    await_count(*listener, 20);
    CHECK(listener->arrivals().front().event.position == Position(11));
    CHECK(listener->arrivals().at(19).event.position == Position(30));
  }
}

TEST_CASE_METHOD(Nats, "a source catches up although the stream's last messages are purged") {
  append(5);
  publish(transport());
  Listener listener(source(Membership::group("billing"), {.max_unacknowledged = 2}),
                    {.acknowledges = false});
  await_count(listener, 2);
  request("$JS.API.STREAM.PURGE.ORDERS");
  listener.set_acknowledging(true);
  await_caught_up(listener);
  CHECK(listener.caught_up_at() == 2);
}

TEST_CASE_METHOD(Nats, "reading again from a time moves no group") {
  append(5);
  publish(transport());
  CHECK(read_to_end(source(Membership::group("billing"))).size() == 5);
  append(3);
  publish(transport());
  const Time sixth = whole_topic().at(5).event.commit_time;
  const auto again = read_to_end(source(Membership::since(sixth)));
  REQUIRE(again.size() == 3);
  CHECK(again.front().event.position == Position(6));
  CHECK(read_to_end(source(Membership::since(sixth + std::chrono::hours(1)))).empty());
  CHECK(read_to_end(source(Membership::group("billing"))).size() == 3);
  CHECK(read_to_end(source(Membership::group("shipping"))).size() == 8);
}

TEST_CASE_METHOD(Nats, "a member stands by, and takes over with what was not acknowledged") {
  append(100);
  publish(transport());
  Listener first(source(Membership::group("billing")), {.acknowledges = false});
  await_count(first, 100);
  const Listener second(source(Membership::group("billing")));
  append(50);
  publish(transport());
  await_count(first, 150);
  CHECK(second.count() == 0);
  CHECK(!second.caught_up_at());
  first.acknowledge(40);
  first.stop().value();
  await_caught_up(second);
  const auto taken_over = second.arrivals();
  REQUIRE(taken_over.size() == 110);
  for (std::size_t index = 0; index < 110; ++index) {
    REQUIRE(taken_over[index].event.version == Version(41 + index));
  }
}

// Large messages make the server pause for flow control, so that members leave it in mid-delivery.
TEST_CASE_METHOD(Nats, "members that leave one after another keep a stream in order") {
  const std::vector large(20, event_with('"' + std::string(200'000, 'x') + '"'));
  for (int commit = 0; commit < 4; ++commit) store.append("large", Expect::any, large).value();
  publish(transport());
  for (const std::size_t room : {80, 1, 30, 2, 80}) {
    const Listener member(source(Membership::group("billing")),
                          {.acknowledges = false, .room = room});
    await_count(member, room);
    CHECK(count_in_order(member.arrivals()) == room);
  }
}

TEST_CASE_METHOD(Nats, "a source names a missing JetStream stream, and reads it once it is there") {
  const Listener listener(
      source(GENERATE(Membership::group("billing"), Membership::broadcast()), {}));
  wait_until([&] { return !listener.trouble().empty(); });
  CHECK_THAT(listener.trouble(), Contains("no JetStream stream"));
  append(3);
  publish(transport());
  await_count(listener, 3);
  CHECK(listener.trouble().empty());
}
