#include <stela/cloudevents.hpp>

#include "base/event_rules.hpp"
#include "base/json_writer.hpp"
#include "base/time_text.hpp"
#include "cloudevents/payload.hpp"
#include "cloudevents/tags.hpp"

namespace stela {
namespace {

JsonWriter& member(JsonWriter& json, std::string_view name) {
  return json.raw(",").string(name).raw(":");
}

void write_id(JsonWriter& json, const EventId& id) {
  if (!id.chosen().empty()) {
    json.string(id.chosen());
    return;
  }
  thread_local std::string generated;
  generated.clear();
  id.append_to(generated);
  json.string(generated);
}

void write_schema_version(JsonWriter& json, std::uint32_t version) {
  // A CloudEvents integer has 32 bits with its sign.
  const std::string_view quote = version > INT32_MAX ? "\"" : "";
  member(json, "schemaversion").raw(quote).number(version).raw(quote);
}

void write_optional_attributes(JsonWriter& json, const EventView& event) {
  if (!event.content_type.empty()) member(json, "datacontenttype").string(event.content_type);
  if (event.schema_version != 0) write_schema_version(json, event.schema_version);
  for (const auto& field : ContextView::fields) {
    const std::string_view value = event.context.*field.member;
    if (!value.empty()) member(json, field.name).string(value);
  }
  if (!event.tags.empty()) member(json, tags_attribute).string(join_tags(event.tags));
  for (const auto& [name, value, kind] : event.attributes) {
    if (kind == AttributeKind::string) {
      member(json, name).string(value);
    } else {
      member(json, name).raw(value);
    }
  }
}

}  // namespace

void append_json(std::string& out, const EventView& event) {
  JsonWriter json(out);
  json.raw(R"({"specversion":"1.0","id":)");
  write_id(json, event.id);
  json.raw(R"(,"source":)").string(event.source);
  json.raw(R"(,"type":)").string(event.type);
  json.raw(R"(,"time":")").raw(TimeText(event.time).view());
  json.raw(R"(","subject":)").string(event.subject.empty() ? event.stream : event.subject);
  json.raw(R"(,"stream":)").string(event.stream);
  json.raw(R"(,"streamversion":")").number(event.version.value);
  json.raw(R"(","position":")").number(event.position.value).raw("\"");
  write_optional_attributes(json, event);
  write_payload(json, event);
  json.raw("}");
}

}  // namespace stela
