#include <set>

#include <stela/cloudevents/cloudevents.hpp>

#include "base/event_rules.hpp"
#include "cloudevents/message_encoder.hpp"
#include "support/testing.hpp"
#include "transport/message_decoder.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

namespace {

struct Decoded {
  RecordedEvent event;
  std::string store_id;
  std::uint32_t store_epoch;
  std::string error;
  Position forked_after;
};

std::vector<Decoded> decoded(const WireMessage& message, HeaderBinding binding = http_binding,
                             const Arrival& arrival = {}) {
  std::vector<Decoded> all;
  MessageDecoder(binding).decode(message, arrival, [&](const Inbound& in) {
    all.push_back({RecordedEvent(in.event), std::string(in.store_id), in.store_epoch,
                   std::string(in.error), in.forked_after});
  });
  return all;
}

std::string json_of(const EventView& event) {
  std::string json;
  write_cloudevent(json, event);
  return json;
}

std::string identity_of(const EventView& event) {
  std::string identity;
  append_identity(identity, event);
  return identity;
}

const EventView placed{.position = 5'000'000'000,
                       .stream = "order \"é\" 100%",
                       .version = 2,
                       .type = "Placed",
                       .data = R"({"n":1})",
                       .id = EventIdView("e.1"),
                       .time = seconds_after_epoch(86'400),
                       .source = "urn:shop",
                       .context = {.tenant = "acme", .baggage = "a=b%20c, d=e"}};

}  // namespace

TEST_CASE("an event comes back whole from each binding and mode") {
  const auto binding = GENERATE(http_binding, nats_binding, kafka_binding, amqp_binding);
  MessageEncoder encoder(binding, GENERATE(ContentMode::structured, ContentMode::binary));
  encoder.name_sender("store-1", 3, 40);
  const Event event = GENERATE(
      Event{.type = "Empty"}, Event{.type = "Json", .data = "[1]", .schema_version = 7},
      Event{.type = "Large", .schema_version = 4'000'000'000, .subject = "another"},
      Event{
          .type = "Bytes", .data = std::string("\0\xff", 2), .content_type = "image/png; a=\"b\""},
      Event{.type = "Tagged", .tags = {"a,b", "50%"}, .attributes = {{"note", " x\\\"y\" "}}},
      Event{.type = "Wrapped", .data = "{}", .content_type = "application/cloudevents+json"});
  CAPTURE(binding.prefix, event.type);
  EventViewer viewer;
  const EventView sent = viewer.view(event, placed);
  const auto back = decoded(encoder.encode(sent), binding);
  REQUIRE(back.size() == 1);
  CHECK(back[0].error.empty());
  CHECK(json_of(back[0].event) == json_of(sent));
  CHECK(back[0].store_id == "store-1");
  CHECK(back[0].store_epoch == 3);
  CHECK(back[0].forked_after == Position(40));
}

TEST_CASE("binary mode spells headers as each protocol's binding does") {
  const auto spelled = [](HeaderBinding binding) {
    MessageEncoder encoder(binding, ContentMode::binary);
    const WireMessage message = encoder.encode(placed);
    CHECK(message.body == placed.data);
    std::string text = "[" + std::string(message.content_type) + "]\n";
    for (const auto& [name, value] : message.headers) {
      text += std::string(name.data()) + ": " + value.data() + "\n";
    }
    return text;
  };
  CHECK_THAT(spelled(http_binding), Contains("[application/json]") &&
                                        Contains("ce-stream: order%20%22%C3%A9%22%20100%25\n"));
  CHECK_THAT(spelled(nats_binding),
             Contains("[]") && Contains("ce-datacontenttype: application/json\n"));
  CHECK_THAT(spelled(kafka_binding), Contains("ce_stream: order \"é\" 100%\n") &&
                                         Contains("ce_position: 5000000000\n") &&
                                         !Contains("stelastore"));
}

TEST_CASE("another producer's binary event is read") {
  const std::vector<Header> headers{{"Host", "x"},           {"CE-SpecVersion", "1.0"},
                                    {"Ce-Id", R"("a \"b")"}, {"ce-source", "/a%2fb%zz"},
                                    {"ce-type", "t"},        {"ce-position", "3"}};
  const auto all =
      decoded({headers, "application/json", "1"}, http_binding, {.time = seconds_after_epoch(9)});
  const EventView& event = all.at(0).event;
  CHECK(event.id.str() == "a \"b");
  CHECK(event.stream == "/a/b%zz");
  CHECK(event.content_type == "application/json");
  CHECK(event.time == seconds_after_epoch(9));
  CHECK(event.position == Position());
}

TEST_CASE("a batch yields its events, and its bad elements as undecodable") {
  const std::string batch = "[" + json_of(placed) + ", 7, 7," + json_of(placed) + "]";
  const auto all = decoded({.content_type = batch_content_type, .body = batch});
  REQUIRE(all.size() == 4);
  CHECK(all[1].event.data == "7");
  CHECK(all[1].event.id != all[2].event.id);
  CHECK(json_of(all[3].event) == json_of(placed));
  CHECK(decoded({.content_type = batch_content_type, .body = "[]"}).empty());
  const std::string cut = batch.substr(0, batch.size() - 1);
  CHECK(decoded({.content_type = batch_content_type, .body = cut}).at(0).event.data == cut);
}

TEST_CASE("what is no CloudEvent becomes a storable event with a repeatable id") {
  const std::vector<Header> attributes{{"ce-specversion", "1.0"},
                                       {"ce-id", "1"},
                                       {"ce-type", "t"},
                                       {"ce-source", "s"},
                                       {"ce-time", "%FF%1B"}};
  const std::string huge(limits::payload_bytes + 1, 'x');
  for (const WireMessage& message :
       {WireMessage{}, WireMessage{.body = "\xff{"}, WireMessage{.headers = attributes},
        WireMessage{.body = huge}, WireMessage{{}, structured_content_type, R"({"id":"1"})"}}) {
    const Decoded first = decoded(message).at(0);
    const EventView& event = first.event;
    CHECK(event.type == undecodable_type);
    CHECK((event.data == message.body.substr(0, limits::payload_bytes)));
    CHECK(check_name("error", first.error));
    CHECK(check_name("stream", event.stream));
    CHECK(event.id == decoded(message).at(0).event.id);
    CHECK(event.stream != decoded(message, http_binding, {.offset = 1}).at(0).event.stream);
  }
}

TEST_CASE("a broker's message id tells identities apart") {
  CHECK(identity_of(placed) == "acme/urn:shop/e%2E1");
  const std::string long_id(1000, 'x');
  const std::string longer_id = long_id + "y";
  std::set<std::string> ids;
  for (const EventView& event :
       {EventView{.id = EventIdView("c"), .source = "a/b"},
        EventView{.id = EventIdView("b/c"), .source = "a"}, EventView{.id = EventIdView(long_id)},
        EventView{.id = EventIdView(longer_id)}}) {
    CHECK(ids.insert(identity_of(event)).second);
    CHECK(identity_of(event).size() <= 255);
  }
}
