#include <stela/cloudevents/cloudevents.hpp>

#include "base/event_content.hpp"
#include "cloudevents/event_reader.hpp"
#include "support/testing.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;
using Catch::EndsWith;

namespace {

std::string written(const Event& event, const ContextView& context = {}) {
  const EventView base{.position = 7,
                       .stream = "order-1",
                       .version = 2,
                       .id = EventIdView("e1"),
                       .source = "urn:shop",
                       .context = context};
  std::string json;
  write_cloudevent(json, EventViewer().view(event, base));
  return json;
}

Result<IncomingEvent> read(const std::string& json) {
  IncomingEvent incoming;
  const Result<void> result = CloudEventReader().read(json, incoming);
  return result ? Result<IncomingEvent>(incoming) : result.error();
}

Result<IncomingEvent> read_with(const std::string& members) {
  return read(R"({"specversion":"1.0","id":"1","source":"s","type":"t",)" + members + "}");
}

}  // namespace

TEST_CASE("an event is written with its place in the store") {
  CHECK(
      written({.type = "Placed", .data = R"({"n": 1.10})", .time = seconds_after_epoch(86'400)}) ==
      R"({"specversion":"1.0","id":"e1","source":"urn:shop","type":"Placed",)"
      R"("time":"1970-01-02T00:00:00Z","subject":"order-1","stream":"order-1",)"
      R"("streamversion":"2","position":"7","data":{"n": 1.10}})");
}

TEST_CASE("each kind of payload has its form, and is read back") {
  const auto [data, content_type, form, ending] =
      GENERATE(table<std::string, std::string, DataForm, std::string>({
          {"", "", DataForm::automatic, R"("position":"7"})"},
          {"null", "", DataForm::automatic, R"("data":null})"},
          {R"("a")", "application/x+JSON; v=1", DataForm::automatic, R"("data":"a"})"},
          {"123456789012345678901234567890", "", DataForm::automatic, "901234567890}"},
          {R"({"a":1,"a":2})", "", DataForm::automatic, R"("data":{"a":1,"a":2}})"},
          {"{", "", DataForm::automatic, R"("data_base64":"ew=="})"},
          {R"(1,"type":"x")", "", DataForm::automatic, R"("data_base64":"MSwidHlwZSI6Ingi"})"},
          {R"("\ud800")", "", DataForm::automatic, R"("data_base64":"Ilx1ZDgwMCI="})"},
          {"a\nb", "text/plain", DataForm::automatic, R"("data":"a\nb"})"},
          {"\xff", "text/plain", DataForm::automatic, R"("data_base64":"/w=="})"},
          {"", "text/plain", DataForm::text, R"("data":""})"},
          {"[1]", "text/plain", DataForm::json, R"("data":[1]})"},
          {"1", "image/png", DataForm::automatic, R"("data_base64":"MQ=="})"},
          {"", "", DataForm::binary, R"("data_base64":""})"},
      }));
  const std::string json =
      written({.type = "T", .data = data, .content_type = content_type, .data_form = form});
  CHECK_THAT(json, EndsWith(ending));
  const Event copy = read(json).value().event;
  CHECK(copy.data == data);
  CHECK(written(copy) == json);
}

TEST_CASE("JSON that spans lines is written on one") {
  CHECK_THAT(written({.type = "T", .data = "{\r\n \"a b\": 1\n}"}), EndsWith(R"(:{"a b":1}})"));
}

TEST_CASE("a payload is embedded up to the limit of nesting") {
  const std::string deepest = std::string(256, '[') + std::string(256, ']');
  CHECK(read(written({.type = "T", .data = deepest}))->event.data_form == DataForm::automatic);
  CHECK_THAT(written({.type = "T", .data = "[" + deepest + "]"}), Contains("data_base64"));
  CHECK(code_of(read_with(R"("data":[)" + deepest + "]")) == ErrorCode::limit_exceeded);
}

TEST_CASE("tags, attributes, context and schema version are read back") {
  const Event event{.type = "T",
                    .time = Time(std::chrono::nanoseconds(GENERATE(INT64_MIN, -1, INT64_MAX))),
                    .schema_version = GENERATE(3U, UINT32_MAX),
                    .tags = {"a,b", "100%2C", " é "},
                    .attributes = {{"count", "-5", AttributeKind::integer},
                                   {"urgent", "true", AttributeKind::boolean},
                                   {"note", "5"}},
                    .subject = "own"};
  const IncomingEvent copy = read(written(event, {.tenant = "acme", .baggage = "k=\"v\""})).value();
  CHECK(copy.stream == "order-1");
  CHECK(copy.context == Context{.tenant = "acme", .baggage = "k=\"v\""});
  CHECK(copy.event.time == event.time);
  CHECK(copy.event.schema_version == event.schema_version);
  CHECK(copy.event.tags == event.tags);
  CHECK(copy.event.attributes == event.attributes);
  CHECK(copy.event.subject == "own");
}

TEST_CASE("the stream is stream, else subject, else source") {
  CHECK(read_with(R"("stream":"a","subject":"b")")->stream == "a");
  CHECK(read_with(R"("subject":"b")")->stream == "b");
  CHECK(read_with(R"("subject":null)")->stream == "s");
}

TEST_CASE("another producer's schemaversion stays an attribute") {
  CHECK(read_with(R"("schemaversion":"2")")->event.attributes ==
        std::vector<Attribute>{{"schemaversion", "2"}});
}

TEST_CASE("a refusal names the reason") {
  const auto [members, reason] = GENERATE(table<std::string, std::string>({
      {R"("id":"2")", R"("id" is given twice)"},
      {R"("data":1,"d\u0061ta":2)", R"("data" is given twice)"},
      {R"("big":2147483648)", "32 bits"},
      {R"("list":[])", "must be a string, a boolean"},
      {R"("data":"\udc00")", "surrogate"},
      {R"("data_base64":"!")", "base64"},
      {R"("time":"2024-02-30T00:00:00Z")", "not a date and time that exists"},
      {R"("time":"9999-01-01T00:00:00Z")", "1678 to 2261"},
      {R"("time":"2024-01-01 00:00:00Z")", "RFC 3339"},
      {R"("subject":"a\u0000")", "control character"},
  }));
  CHECK_THAT(message_of(read_with(members)), Contains(reason));
}
