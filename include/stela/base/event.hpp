#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/context.hpp>
#include <stela/base/types.hpp>

namespace stela {

/// Input past one of these is refused with `limit_exceeded`.
namespace limits {
inline constexpr std::size_t payload_bytes = 16 << 20;
inline constexpr std::size_t commit_bytes = 64 << 20;
/// Of a tenant, stream name, type, id, source, tag, attribute name or table name.
inline constexpr std::size_t name_bytes = 1024;
inline constexpr std::size_t tags = 64;
inline constexpr std::size_t attributes = 64;
inline constexpr std::size_t json_depth = 256;
}  // namespace limits

/// The type of the notice that a relay sends in place of an event that its operator has skipped.
/// A follower keeps it at that event's version.
inline constexpr std::string_view skipped_type = "stela.skipped";

/// The type of what is left of an erased event. It has the event's place, id, source and times, and
/// the payload `{"type":...}`.
inline constexpr std::string_view erased_type = "stela.erased";

/// The type of the notice that an erasure appends to each stream that it has touched. The payload
/// is `{"versions":[[FIRST,LAST],...]}`.
inline constexpr std::string_view erasure_type = "stela.erasure";

enum class AttributeKind : std::uint8_t { string, integer, boolean };

/// A CloudEvents attribute that has no field of its own, such as `dataschema` or an extension.
template <class Text>
struct BasicAttribute {
  /// Lower-case letters and digits.
  Text name{};
  /// Always text: "42" for an integer of 32 bits, "true" or "false" for a boolean.
  Text value{};
  AttributeKind kind = AttributeKind::string;

  friend bool operator==(const BasicAttribute&, const BasicAttribute&) = default;
};

using Attribute = BasicAttribute<std::string>;
using AttributeView = BasicAttribute<std::string_view>;

/// How a payload is shown in CloudEvents JSON. Bytes that do not fit the form go in `data_base64`.
enum class DataForm : std::uint8_t {
  automatic,  ///< By content type. An empty payload is no payload.
  json,       ///< As a JSON value in `data`.
  text,       ///< As a string in `data`, even if empty.
  binary,     ///< In `data_base64`, even if empty.
};

/// An event to append. Only `type` is required. All but `data` is UTF-8.
struct Event {
  std::string type{};
  /// Any bytes.
  std::string data{};
  /// Choose one to make the append safe to repeat. Empty: the store generates a UUIDv7.
  std::string id{};
  /// When it happened. Unset: the commit time.
  std::optional<Time> time{};
  /// A media type. Empty means JSON.
  std::string content_type{};
  /// 0 is unversioned.
  std::uint32_t schema_version = 0;
  /// Indexed labels, for reads across streams.
  std::vector<std::string> tags{};
  std::vector<Attribute> attributes{};
  /// Where an event from elsewhere came from. Empty: this store.
  std::string source{};
  /// Empty: the stream's name.
  std::string subject{};
  DataForm data_form = DataForm::automatic;
};

/// A stored event's id. Generated ids are spelled out only when asked for.
class EventIdView {
 public:
  EventIdView() = default;
  /// Borrows `chosen`.
  explicit EventIdView(std::string_view chosen) : chosen_(chosen) {}
  EventIdView(std::uint64_t uuid_high, std::uint64_t uuid_low) : high_(uuid_high), low_(uuid_low) {}

  /// The caller's id, or empty if the store generated this one.
  std::string_view chosen() const { return chosen_; }
  std::string str() const;
  void append_to(std::string& out) const;

  bool operator==(const EventIdView& other) const;
  bool operator==(std::string_view text) const { return *this == EventIdView(text); }

 private:
  std::string_view chosen_;
  std::uint64_t high_ = 0;
  std::uint64_t low_ = 0;
};

/// A stored event, borrowed: it is valid until the call that received it returns. To keep one,
/// copy it to a `RecordedEvent`.
struct EventView {
  Position position{};
  std::string_view stream{};
  Version version{};
  std::string_view type{};
  std::string_view data{};
  EventIdView id{};
  /// When it happened. It need not rise with position.
  Time time{};
  /// When the store took it. It never decreases.
  Time commit_time{};
  std::string_view content_type{};
  std::uint32_t schema_version = 0;
  DataForm data_form = DataForm::automatic;
  std::span<const std::string_view> tags{};
  std::span<const AttributeView> attributes{};
  /// Never empty: the event's own, or else the store's.
  std::string_view source{};
  /// Empty unless the event has one that differs from its stream's name.
  std::string_view subject{};
  ContextView context{};
};

/// An `EventView` that owns its bytes. Copies share them.
class RecordedEvent : public EventView {
 public:
  explicit RecordedEvent(const EventView& event);

 private:
  std::shared_ptr<const void> bytes_;
};

}  // namespace stela
