#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <stela/base/event.hpp>
#include <stela/base/types.hpp>
#include <stela/schema/upcast.hpp>

namespace stela {

struct RetryPolicy {
  /// An event that has failed this often is a dead letter.
  std::uint32_t max_attempts = 12;
  /// The wait doubles from `first_delay` to `max_delay`, less a random part of up to a quarter.
  std::chrono::milliseconds first_delay{1000};
  std::chrono::milliseconds max_delay{300'000};
  /// The longest wait between two probes in an outage.
  std::chrono::milliseconds max_probe_delay{5000};
};

enum class Ordering {
  per_stream,  ///< An event that fails holds back the rest of its stream.
  none,        ///< Later events pass a failed one.
};

/// How FlatBuffers payloads are sent. Others always go as they are.
enum class PayloadFormat {
  stored,  ///< The bytes.
  json,    ///< As JSON, by the store's schemas. An event that fits none of them fails.
};

struct FromBeginning {};
struct FromNow {};

/// Where a new cursor starts. A position is inclusive. A time means the first event at or after it,
/// or now if there is none.
using Start = std::variant<FromBeginning, FromNow, Position, Time>;

struct DeliveryOptions {
  /// Used only when a stored cursor is first created.
  Start start{};
  /// Applied before `filter` and `translate`. With none, events go out in their stored version. An
  /// event that cannot be upcast has failed and is tried again.
  Upcasters upcasters{};
  /// Which events to deliver. Unset: all. It must depend only on the event, and may be called from
  /// any thread. If it throws, the event has failed and is tried again.
  std::function<bool(const EventView&)> filter{};
  /// The public events to deliver in place of a stored one, under the same rules as `filter`. They
  /// keep its stream, version, position and context. One without an id gets the original's with
  /// "#1", "#2" and so on. If one fails, all are sent again.
  std::function<std::vector<Event>(const EventView&)> translate{};
  /// Applied last.
  PayloadFormat payloads = PayloadFormat::stored;
  /// Topics by event type, after translation. Other types go to the transport's own topic.
  std::map<std::string, std::string, std::less<>> topics{};
  Ordering ordering = Ordering::per_stream;
  RetryPolicy retry{};
  /// While this many streams are retrying or dead, no new events are taken up. Each takes up to
  /// about 1 KiB of memory.
  std::size_t max_blocked_streams = 100'000;
};

enum class PublicationState {
  pending,    ///< Its turn has not come.
  retrying,   ///< It was tried, and will be again.
  held,       ///< It waits behind a retrying or dead event of its stream.
  dead,       ///< It waits for an operator to redrive or skip it.
  published,  ///< The transport accepted it.
  skipped,    ///< An operator gave up on it.
  excluded,   ///< It lies before the relay's start, or the filter or translation leaves it out.
};

/// The state's name as spelled above.
std::string_view to_string(PublicationState state);

/// How far one event has come.
struct Publication {
  Position position{};
  std::string tenant{};
  std::string stream{};
  Version version{};
  PublicationState state = PublicationState::pending;
  /// Those that failed and were counted against the event.
  std::uint32_t attempts = 0;
  /// The last one, if any.
  std::string error{};
  /// When it last failed, was skipped or was published; the last to within about 200 ms.
  std::optional<Time> time{};
};

}  // namespace stela
