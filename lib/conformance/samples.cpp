#include "conformance/samples.hpp"

#include <algorithm>
#include <vector>

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json_parser.hpp"
#include "base/strings.hpp"
#include "base/text.hpp"
#include "base/time_text.hpp"
#include "cloudevents/payload.hpp"

namespace stela::conformance {
namespace {

constexpr std::string_view awkward = R"(Zoë's "100%" a+b=c, %41; \ 日本 🎉)";

std::string every_byte(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t index = 0; index < size; ++index) bytes[index] = static_cast<char>(index);
  return bytes;
}

std::vector<Event> payload_samples() {
  const std::string bytes = "application/octet-stream";
  return {
      {.type = "NoPayload"},
      {.type = "Json", .data = R"({"big":123456789012345678901234567890,"text":"é\n\u0000"})"},
      {.type = "JsonNull", .data = "null"},
      {.type = "JsonString", .data = R"("text")", .content_type = "application/json"},
      {.type = "JsonLines", .data = "[\n  1,\r\n  2\n]", .content_type = "application/ld+json"},
      {.type = "NotJson", .data = "{unfinished"},
      {.type = "Text", .data = "two\r\nlines, ü\t", .content_type = "text/plain; charset=utf-8"},
      {.type = "EmptyText", .content_type = "text/plain", .data_form = DataForm::text},
      {.type = "NotText", .data = "\xFF\xFE", .content_type = "text/plain"},
      {.type = "Form", .data = "a=1&b=%20", .content_type = "application/x-www-form-urlencoded"},
      {.type = "Bytes", .data = every_byte(256), .content_type = bytes},
      {.type = "Large", .data = every_byte(200'000), .content_type = bytes},
      // In binary mode, this must not be mistaken for a structured message.
      {.type = "Wrapped",
       .data = R"({"specversion":"1.0","id":"inner","source":"inner","type":"Inner"})",
       .content_type = "application/cloudevents+json"},
  };
}

Event fully_described() {
  const std::string text(awkward);
  return {.type = "com.example.Größe geändert",
          .data = "{}",
          .id = text,
          .time = Time(std::chrono::nanoseconds(1'234'567'890'123'456'789)),
          .schema_version = 7,
          .tags = {"plain", "with,comma", text},
          .attributes = {{"dataschema", "https://example.com/schema?v=1"},
                         {"note", text},
                         {"padded", " both ends "},
                         {"count", "-42", AttributeKind::integer},
                         {"urgent", "true", AttributeKind::boolean}},
          .source = "https://example.com/other%20store",
          .subject = "about " + text};
}

Context full_context() {
  return {.tenant = "tenant ü",
          .principal = std::string(awkward),
          .correlation_id = "correlation-1",
          .causation_id = "causation-1",
          .locale = "de-CH",
          .traceparent = "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01",
          .tracestate = "a=1,b=2",
          .baggage = "user=Zo%C3%AB,plan=free"};
}

struct Field {
  std::string_view name;
  std::string value;
};

std::string sorted_list(std::vector<std::string> items) {
  std::ranges::sort(items);
  return fmt::format("{}", fmt::join(items, " | "));
}

/// JSON that spans lines loses its white space in a structured message.
std::string payload_of(const EventView& event) {
  std::string payload(event.data);
  if (form_of(event.content_type) == DataForm::json && spans_lines(event.data)) {
    minify_json(event.data, payload);
  }
  return payload;
}

std::vector<Field> fields_of(const EventView& event, bool with_attribute_kinds) {
  std::vector<std::string> attributes;
  for (const auto& [name, value, kind] : event.attributes) {
    const bool is_quoted = with_attribute_kinds && kind == AttributeKind::string;
    attributes.push_back(fmt::format("{0}={2}{1}{2}", name, value, is_quoted ? "'" : ""));
  }
  const std::string_view media = event.content_type;
  std::vector<Field> fields{
      {"id", event.id.str()},
      {"source", std::string(event.source)},
      {"type", std::string(event.type)},
      {"stream", std::string(event.stream)},
      {"version", std::to_string(event.version.value)},
      {"position", std::to_string(event.position.value)},
      {"time", TimeText(event.time).str()},
      {"subject", std::string(event.subject)},
      {"content type", std::string(media.empty() ? "application/json" : media)},
      {"schema version", std::to_string(event.schema_version)},
      {"tags", sorted_list({event.tags.begin(), event.tags.end()})},
      {"attributes", sorted_list(std::move(attributes))},
      {"payload", payload_of(event)},
  };
  for (const auto& [name, member] : ContextView::fields) {
    fields.push_back({name, std::string(event.context.*member)});
  }
  return fields;
}

std::string shown(std::string_view value) { return excerpt(absl::CHexEscape(to_absl(value))); }

}  // namespace

Commit sample_events() {
  const std::string longest(limits::name_bytes, 'x');
  Commit commit;
  commit.append("payloads-1", Expect::any, payload_samples());
  commit.append(awkward, Expect::any, fully_described(), full_context());
  // The same id and stream as the last, which only the tenant or the source tells apart.
  Event twin = fully_described();
  commit.append(awkward, Expect::any, twin);
  twin.source.clear();
  commit.append(awkward, Expect::any, twin);
  commit.append(longest, Expect::any,
                Event{.type = "LongNames",
                      .id = longest,
                      .time = Time(std::chrono::seconds(-1)),
                      .schema_version = UINT32_MAX,
                      .attributes = {{"long", longest}}});
  return commit;
}

std::string name_of(const EventView& event) {
  return fmt::format("version {} of {}", event.version.value, excerpt(event.stream));
}

std::string difference(const EventView& sent, const EventView& arrived, bool with_attribute_kinds) {
  const std::vector<Field> before = fields_of(sent, with_attribute_kinds);
  const std::vector<Field> after = fields_of(arrived, with_attribute_kinds);
  const auto [was, is] = std::ranges::mismatch(before, after, {}, &Field::value, &Field::value);
  if (was == before.end()) return {};
  return fmt::format("its {} was {}, and arrived as {}", was->name, shown(was->value),
                     shown(is->value));
}

}  // namespace stela::conformance
