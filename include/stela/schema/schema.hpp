#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <stela/base/event.hpp>
#include <stela/base/result.hpp>
#include <stela/store/store.hpp>

namespace stela {

/// Marks an event's payload as a FlatBuffer of its type and schema version.
inline constexpr std::string_view flatbuffers_content_type = "application/x-flatbuffers";

/// One version of a FlatBuffers event. `stela_add_events` generates these: see <stela/typed.hpp>.
struct EventType {
  /// As it is stored.
  std::string_view name{};
  /// From 1 up.
  std::uint32_t version = 0;
  /// A binary schema (.bfbs, with builtin attributes) whose root type is the event's table.
  std::string_view schema{};

  bool describes(const EventView& event) const {
    return event.schema_version == version && event.type == name &&
           event.content_type == flatbuffers_content_type;
  }

  Event event(std::string payload) const {
    return {.type = std::string(name),
            .data = std::move(payload),
            .content_type = std::string(flatbuffers_content_type),
            .schema_version = version};
  }
};

/// Tells the store the schemas that this program writes. Call it at every start, before the first
/// append: it writes only if one has changed. Thread-safe.
///
/// A schema that would misread what the store may hold under its name and version is refused with
/// `incompatible`, and then none is registered. One that the store has seen before is always
/// accepted, so a rollback starts.
Result<void> register_types(const Store& store, std::span<const EventType> types);

/// Converts one type's payloads by its schema. Thread-safe.
class EventCodec {
 public:
  /// Borrows what `type` borrows. Throws `Exception` if the schema is malformed.
  explicit EventCodec(const EventType& type);

  /// A field or a value that the schema lacks is `bad_input`.
  Result<Event> from_json(std::string_view json) const;
  Result<std::string> to_json(const EventView& event) const;

  /// Fails with `unreadable` if a payload, which must have passed its verifier, holds an enum or
  /// union value that the schema lacks.
  Result<void> check_values(const EventView& event) const;

 private:
  struct Compiled;

  EventType type_;
  std::shared_ptr<const Compiled> compiled_;
};

namespace detail {

/// Says why none of the `known` types describes the event.
[[gnu::cold]] Error unknown_event(const EventView& event, std::span<const EventType> known);
[[gnu::cold]] Error unverified_event(const EventView& event);

}  // namespace detail
}  // namespace stela
