#include <stela/schema/schema.hpp>

#include "schema/binary_schema.hpp"
#include "schema/event_errors.hpp"
#include "schema/json.hpp"
#include "schema/known_values.hpp"
#include "schema/registry.hpp"

namespace stela {

Result<void> register_types(const Store& store, std::span<const EventType> types) {
  std::vector<schema::Registration> registrations;
  for (const EventType& type : types) {
    registrations.push_back(
        {std::string(type.name), type.version, STELA_TRY(schema::decode_schema(type.schema))});
  }
  STELA_TRY(schema::register_layouts(store, registrations));
  return {};
}

struct EventCodec::Compiled {
  explicit Compiled(const schema::Layout& decoded) : layout(decoded), known(decoded) {}

  schema::Layout layout;
  schema::KnownValues known;
};

EventCodec::EventCodec(const EventType& type)
    : type_(type),
      compiled_(std::make_shared<Compiled>(schema::decode_schema(type.schema).value())) {}

Result<Event> EventCodec::from_json(std::string_view json) const {
  return type_.event(STELA_TRY(schema::from_json(compiled_->layout, json)));
}

Result<std::string> EventCodec::to_json(const EventView& event) const {
  if (!type_.describes(event)) return detail::unknown_event(event, {&type_, 1});
  std::string json;
  const auto rendered = schema::to_json(compiled_->layout, event.data, json);
  if (!rendered) return schema::unreadable(event, rendered.error().message);
  return json;
}

Result<void> EventCodec::check_values(const EventView& event) const {
  const auto known = compiled_->known.check(event.data);
  if (!known) return schema::unreadable(event, known.error().message);
  return {};
}

Error detail::unknown_event(const EventView& event, std::span<const EventType> known) {
  std::optional<std::uint32_t> newest;
  for (const EventType& type : known) {
    if (type.name != event.type) continue;
    if (type.version == event.schema_version) {
      return schema::unreadable(
          event, fmt::format("its payload is {}, not FlatBuffers",
                             event.content_type.empty() ? "JSON" : event.content_type));
    }
    newest = std::max(newest.value_or(0), type.version);
  }
  return schema::wrong_version(event, newest);
}

Error detail::unverified_event(const EventView& event) {
  return schema::unreadable(event, "its bytes fail verification");
}

}  // namespace stela
