#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <stela/base/event.hpp>

#include "base/event_rules.hpp"
#include "base/time_text.hpp"
#include "cloudevents/tags.hpp"

namespace stela {

inline constexpr std::string_view content_type_attribute = "datacontenttype";

/// Whether the schema version is written as a CloudEvents integer, which has 32 bits with its sign.
constexpr AttributeKind schema_version_kind(std::uint32_t version) {
  return version > INT32_MAX ? AttributeKind::string : AttributeKind::integer;
}

/// Gives `sink` every attribute of `event` as a CloudEvent, in any format:
///
/// - `plain(name, value)` and `digits(name, number)`: strings that no format has to escape;
/// - `text(name, value)`: any string;
/// - `content_type(value)`: empty for the default, JSON;
/// - `extension(attribute)`: any name, kind and value.
template <class Sink>
void visit_attributes(const EventView& event, Sink& sink) {
  thread_local std::string spelled;
  sink.plain("specversion", "1.0");
  if (event.id.chosen().empty()) {
    spelled.clear();
    event.id.append_to(spelled);
    sink.plain("id", spelled);
  } else {
    sink.text("id", event.id.chosen());
  }
  sink.text("source", event.source);
  sink.text("type", event.type);
  sink.plain("time", TimeText(event.time).view());
  sink.text("subject", event.subject.empty() ? event.stream : event.subject);
  sink.text("stream", event.stream);
  sink.digits("streamversion", event.version.value);
  sink.digits("position", event.position.value);
  sink.content_type(event.content_type);
  if (const std::uint32_t version = event.schema_version; version != 0) {
    sink.extension({"schemaversion", std::to_string(version), schema_version_kind(version)});
  }
  for (const auto& field : ContextView::fields) {
    const std::string_view value = event.context.*field.member;
    if (!value.empty()) sink.text(field.name, value);
  }
  if (!event.tags.empty()) {
    spelled.clear();
    append_joined_tags(spelled, event.tags);
    sink.text(tags_attribute, spelled);
  }
  for (const AttributeView& attribute : event.attributes) sink.extension(attribute);
}

}  // namespace stela
