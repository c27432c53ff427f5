#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <stela/base/event.hpp>

#include "base/bytes.hpp"
#include "store/format/identity.hpp"
#include "store/format/keys.hpp"

// A body is a context and the events that share it. It is encoded once, on the caller's thread,
// and copied unchanged into both column families.
namespace stela {

void put_context(std::string& body, const ContextView& context);
void put_event(std::string& body, const Event& event, std::string_view stream);

/// The start of `body`, up to its first event.
std::string_view context_of_body(std::string_view body);
/// Without the tenant, which is no part of a body.
ContextView decode_context(std::string_view body);

/// Consecutive events of one append, and their place.
struct Segment {
  StreamName name;
  Version first_version;
  Position first_position;
  std::uint64_t count = 0;
  Time commit_time;
  std::uint64_t id_salt = 0;
  std::string_view body;
  /// No later event belongs to the same commit. Only the outbox records this.
  bool ends_commit = false;

  /// Retention has taken the events. In the outbox such a segment is a gap, which has no name. In a
  /// stream it is a stub, which stands for all removed versions and has the last one's position.
  bool is_removed() const { return body.empty(); }

  Version last_version() const { return first_version + count - 1; }
  Position last_position() const { return first_position + count - 1; }
};

/// How a walk through stored events ended.
enum class Walk { finished, stopped, malformed };

/// Turns bodies into views. One view is reused, so only the fields that change are written.
class EventDecoder {
 public:
  explicit EventDecoder(const Identity& identity) : identity_(identity) { clear_rare_fields(); }

  /// Like `walk`, but `visit` is also given the event's own part of the body.
  Walk walk_encoded(const Segment& segment, auto&& visit) {
    // An event's encoding ends with its payload, and the next one follows.
    const char* start = segment.body.data() + context_of_body(segment.body).size();
    return walk(segment, [&](const EventView& event) {
      const char* end = event.data.data() + event.data.size();
      return visit(event, std::string_view(std::exchange(start, end), end));
    });
  }

  /// Calls `visit` with each event until it returns false.
  Walk walk(const Segment& segment, auto&& visit) {
    ByteReader in(segment.body);
    if (const std::uint64_t present = in.varint(); (present | context_present_) != 0) {
      in = read_context(in, present);
    }
    event_.context.tenant = segment.name.tenant;
    event_.stream = segment.name.stream;
    event_.commit_time = segment.commit_time;
    for (std::uint64_t index = 0; index < segment.count; ++index) {
      event_.position = segment.first_position + index;
      event_.version = segment.first_version + index;
      event_.time = segment.commit_time;
      event_.id = identity_.generated_id(segment.commit_time, segment.id_salt, event_.position);
      if (const std::uint64_t present = in.varint(); (present | fields_present_) != 0) {
        in = read_optional_fields(in, present);
      }
      event_.type = in.text();
      event_.data = in.text();
      if (in.failed()) return Walk::malformed;
      if (!visit(std::as_const(event_))) return Walk::stopped;
    }
    return in.at_end() ? Walk::finished : Walk::malformed;
  }

 private:
  // The reader goes by value, so that `walk` can keep it in registers.
  ByteReader read_context(ByteReader in, std::uint64_t present);
  ByteReader read_optional_fields(ByteReader in, std::uint64_t present);
  void read_rare_fields(ByteReader& in, std::uint64_t present);
  void clear_rare_fields();

  const Identity& identity_;
  EventView event_;
  std::uint64_t context_present_ = 0;
  std::uint64_t fields_present_ = 0;
  std::vector<std::string_view> tags_;
  std::vector<AttributeView> attributes_;
};

}  // namespace stela
