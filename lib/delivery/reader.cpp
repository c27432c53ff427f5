#include "delivery/reader.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace stela::delivery {
namespace {

/// A search for rare events pauses after this many positions, so that it can be stopped.
constexpr std::uint64_t positions_per_read = 1 << 20;

bool is_full(const Window& window) {
  return window.stored.events().size() >= window.max_events ||
         window.stored.bytes() >= window.max_bytes;
}

}  // namespace

Result<void> Reader::fill(Window& window) {
  window.stored.clear();
  if (window.lanes.empty()) return read_new_events(window);
  const std::size_t share = window.solo ? 1 : window.max_events / window.lanes.size();
  for (LaneRead& lane : window.lanes) {
    if (is_full(window)) break;
    STELA_TRY(read_lane(lane, share, window));
  }
  return {};
}

Result<std::uint64_t> Reader::count(const Lane& lane, Position cursor) const {
  if (lane.single) return 1U;
  std::uint64_t count = 0;
  STELA_TRY(store_.read(lane.stream, stream_selection(lane.tenant, lane.version),
                        [&](const EventView& event) {
                          if (event.position <= cursor) ++count;
                          return event.position <= cursor;
                        }));
  return count;
}

Result<void> Reader::read_new_events(Window& window) {
  if (synced_ <= window.cursor) synced_ = STELA_TRY(store_.sync());
  window.through = std::min({window.through, synced_, window.cursor + positions_per_read});
  if (window.through <= window.cursor) return {};

  const auto take = [&](const EventView& event) {
    window.stored.add(event);
    if (!is_full(window)) return true;
    window.through = event.position;
    return false;
  };
  if (!scope_.stream) {
    scope_.events.from = window.cursor + 1;
    scope_.events.to = window.through;
    scope_.events.limit = window.max_events;
    STELA_TRY(store_.read_all(scope_.events, take));
    return {};
  }
  const ReadStream selection = stream_selection(scope_.events.tenant.value_or(""), stream_floor_);
  STELA_TRY(store_.read(*scope_.stream, selection, [&](const EventView& event) {
    if (event.position > window.cursor) return event.position <= window.through && take(event);
    stream_floor_ = event.version + 1;
    return true;
  }));
  return {};
}

Result<void> Reader::read_lane(LaneRead& lane, std::size_t max_events, Window& window) const {
  ReadStream selection = stream_selection(lane.tenant, lane.first);
  selection.to = lane.last;
  std::size_t taken = 0;
  lane.exhausted = true;
  STELA_TRY(store_.read(lane.stream, selection, [&](const EventView& event) {
    if (event.position > window.cursor) return false;
    if (taken++ == max_events || is_full(window)) {
      lane.exhausted = false;
      return false;
    }
    window.stored.add(event);
    lane.end = event.version + 1;
    lane.end_position = event.position + 1;
    return true;
  }));
  return {};
}

ReadStream Reader::stream_selection(const std::string& tenant, Version from) const {
  const ReadAll& events = scope_.events;
  return {.from = from,
          .since = events.since,
          .until = events.until,
          .types = events.types,
          .tags = events.tags,
          .tenant = tenant};
}

}  // namespace stela::delivery
