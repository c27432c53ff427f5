#include "delivery/reader.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace stela::delivery {
namespace {

/// A search for rare events pauses after this many positions, so that it can be stopped.
constexpr std::uint64_t positions_per_read = 1 << 20;

}  // namespace

void select_after_upcasting(Scope& scope, DeliveryOptions& options) {
  ReadAll& events = scope.events;
  if (options.upcasters.empty() || (events.types.empty() && events.query.items.empty())) return;
  options.filter = [types = Query{{.types = events.types}}, query = events.query,
                    filter = std::move(options.filter)](const EventView& event) {
    return types.matches(event) && query.matches(event) && (!filter || filter(event));
  };
  events.types = options.upcasters.stored_types(std::move(events.types));
  events.query = options.upcasters.stored_query(std::move(events.query));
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

Result<void> Reader::read_new_events(Window& window, EventVisitor take) {
  if (synced_ <= window.cursor) synced_ = scope_.synced_only ? STELA_TRY(store_.sync()) : last();
  window.through = std::min({window.through, synced_, window.cursor + positions_per_read});
  if (window.through <= window.cursor) return {};

  if (!scope_.stream) {
    scope_.events.from = window.cursor + 1;
    scope_.events.to = window.through;
    scope_.events.limit = window.max_events;
    STELA_TRY(pass_.read(scope_.events, take));
    return {};
  }
  ReadStream selection = stream_selection(scope_.events.tenant.value_or(""), stream_floor_);
  selection.skip_removed = true;
  STELA_TRY(store_.read(*scope_.stream, selection, [&](const EventView& event) {
    if (event.position > window.cursor) return event.position <= window.through && take(event);
    stream_floor_ = event.version + 1;
    return true;
  }));
  return {};
}

Result<void> Reader::read_lane(const LaneRead& lane, Position /*cursor*/, EventVisitor take) {
  ReadStream selection = stream_selection(lane.tenant, lane.first);
  selection.to = lane.last;
  STELA_TRY(store_.read(lane.stream, selection, take));
  return {};
}

ReadStream Reader::stream_selection(const std::string& tenant, Version from) const {
  const ReadAll& events = scope_.events;
  return {.from = from,
          .since = events.since,
          .until = events.until,
          .types = events.types,
          .tags = events.tags,
          .query = events.query,
          .tenant = tenant};
}

}  // namespace stela::delivery
