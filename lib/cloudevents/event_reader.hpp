#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/context.hpp>
#include <stela/base/event.hpp>
#include <stela/base/result.hpp>

#include "base/json_parser.hpp"

namespace stela {

/// An event from outside, with all that an append needs.
struct IncomingEvent {
  std::string stream{};
  Event event{};
  Context context{};
  /// From an export: the schemas of the event's type and version, as the store keeps them.
  std::string schemas{};
  /// From an export: the JSON that it showed for the event's bytes, until the next one is read.
  std::string_view shown_data{};
  /// Its place in the store that wrote it, or 0.
  Version version{};
  Position position{};
  /// The store that sent it, if it said so.
  std::string store_id{};
  std::uint32_t store_epoch = 0;
  Position forked_after{};
};

/// Puts an extension attribute where Stela keeps it: in the context, the schema version, the tags
/// or the attributes.
void set_extension(IncomingEvent& incoming, const AttributeView& extension);

/// Reads CloudEvents 1.0 JSON, strictly. One thread at a time may use a reader.
class CloudEventReader {
 public:
  /// Replaces `incoming` with the event in `json`, or names the rule that it breaks. The stream is
  /// `stream`, else `subject`, else `source`.
  Result<void> read(std::string_view json, IncomingEvent& incoming);
  /// The same for attributes that came apart from the payload.
  Result<void> read(std::span<const JsonMember> attributes, std::string_view payload,
                    IncomingEvent& incoming);

 private:
  Result<void> read_attributes(std::span<const JsonMember> members, IncomingEvent& incoming);

  /// The envelope is one level more.
  JsonParser parser_{limits::json_depth + 1};
  std::vector<std::string_view> names_;
};

}  // namespace stela
