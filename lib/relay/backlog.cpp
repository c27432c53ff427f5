#include "relay/backlog.hpp"

#include "base/errors.hpp"
#include "delivery/parked.hpp"
#include "delivery/table_names.hpp"

namespace stela::backlog {
namespace {

using delivery::Arrival;
using delivery::Lane;
using delivery::Parked;

Publication publication_of(const EventView& event, PublicationState state) {
  return {.position = event.position,
          .tenant = std::string(event.context.tenant),
          .stream = std::string(event.stream),
          .version = event.version,
          .state = state};
}

/// How many events a lane has on either side of the cursor.
struct Extent {
  std::uint64_t behind = 0;
  std::uint64_t ahead = 0;
};

/// The lane's first version past the cursor, given that `ahead` is past it.
Result<Version> first_ahead(const Store& store, const Lane& lane, Position cursor, Version ahead) {
  for (Version low = lane.version; low < ahead;) {
    const Version middle = low + (ahead.value - low.value) / 2;
    STELA_TRY(store.read(lane.stream, {.from = middle, .to = middle, .tenant = lane.tenant},
                         [&](const EventView& event) {
                           if (event.position > cursor) ahead = middle;
                         }));
    if (ahead != middle) low = middle + 1;
  }
  return ahead;
}

// From the stream's end, because a relay that keeps up has few events ahead of it.
Result<Extent> extent_of(const Store& store, const Lane& lane, Position cursor, Position last) {
  constexpr std::uint64_t steps_before_bisecting = 256;
  if (lane.single) return Extent{.behind = 1};
  Extent extent;
  Version reached;
  const ReadStream backward{
      .to = lane.version, .direction = Direction::backward, .tenant = lane.tenant};
  STELA_TRY(store.read(lane.stream, backward, [&](const EventView& event) {
    if (event.position <= cursor) {
      extent.behind = event.version.value - lane.version.value + 1;
      return false;
    }
    reached = event.version;
    if (event.position <= last) ++extent.ahead;
    return extent.ahead < steps_before_bisecting;
  }));
  if (extent.ahead < steps_before_bisecting) return extent;
  const Version first = STELA_TRY(first_ahead(store, lane, cursor, reached));
  return Extent{.behind = first.value - lane.version.value,
                .ahead = extent.ahead + reached.value - first.value};
}

Result<Extent> extent_of(const Parked& parked, const Lane& lane) {
  Extent extent;
  STELA_TRY(parked.read(lane, [&](const Arrival& /*arrival*/) { ++extent.behind; }));
  return extent;
}

/// Visits a troubled lane's first event, and those that it holds.
Result<void> list_lane(const Store& store, const Lane& lane, Visitor<const Publication&> visit) {
  if (!visit(lane.first_event()) || !lane.holds_back()) return {};
  STELA_TRY(store.read(lane.stream, {.from = lane.version + 1, .tenant = lane.tenant},
                       [&](const EventView& event) {
                         return visit(publication_of(event, PublicationState::held));
                       }));
  return {};
}

Result<void> list_lane(const Parked& parked, const Lane& lane, Visitor<const Publication&> visit) {
  return parked.read(lane, [&](const Arrival& arrival) {
    Publication shown = arrival.number == lane.position
                            ? lane.first_event()
                            : publication_of(arrival.event, PublicationState::held);
    shown.position = arrival.number;
    shown.version = arrival.event.version;
    return visit(shown) && lane.holds_back();
  });
}

const Lane* lane_of(const EventView& event, const delivery::Snapshot& ledger) {
  for (const Lane& lane : ledger.lanes) {
    if (lane.stream != event.stream || lane.tenant != event.context.tenant) continue;
    if (lane.single ? event.version == lane.version : event.version >= lane.version) return &lane;
  }
  return nullptr;
}

}  // namespace

Result<RelayStatus> status(const Store& store, const std::string& name,
                           const delivery::Snapshot& ledger) {
  const delivery::Cursor& cursor = ledger.cursor;
  const Parked parked(store, name);
  const Position last =
      is_inbox(ledger.cursor) ? cursor.position : std::max(store.position(), cursor.position);
  RelayStatus status{.name = name,
                     .destination = cursor.destination,
                     .cursor = cursor.position,
                     .paused = cursor.paused,
                     .outage_since = cursor.outage_since,
                     .last_error = cursor.last_error,
                     .last_error_time = cursor.last_error_time};
  std::uint64_t undelivered = last.value - cursor.position.value;
  Position oldest = cursor.position + 1;
  for (const Lane& lane : ledger.lanes) {
    const auto [behind, ahead] =
        STELA_TRY(is_inbox(ledger.cursor) ? extent_of(parked, lane)
                                          : extent_of(store, lane, cursor.position, last));
    if (behind + ahead == 0) continue;
    undelivered += behind;
    if (!lane.dead && behind != 0) oldest = std::min(oldest, lane.position);
    if (lane.holds_back()) status.held += behind + ahead - 1;
    if (lane.troubled()) ++(lane.dead ? status.dead : status.retrying);
  }
  status.pending = undelivered - status.held - status.dead;
  if (status.pending == 0 || is_inbox(cursor)) return status;
  STELA_TRY(
      store.read_all({.from = oldest, .limit = 1, .skip_removed = true},
                     [&](const EventView& event) { status.pending_since = event.commit_time; }));
  return status;
}

Result<void> list(const Store& store, const std::string& name, const delivery::Snapshot& ledger,
                  Visitor<const Publication&> visit) {
  const Parked parked(store, name);
  bool wants_more = true;
  const auto each = [&](const Publication& publication) { return wants_more = visit(publication); };
  for (const Lane& lane : ledger.lanes) {
    if (!wants_more) break;
    if (!lane.troubled()) continue;
    STELA_TRY(is_inbox(ledger.cursor) ? list_lane(parked, lane, each)
                                      : list_lane(store, lane, each));
  }
  return {};
}

Result<Publication> look_up(const EventView& event, const delivery::Snapshot& ledger,
                            const delivery::Tables& tables) {
  using enum PublicationState;
  if (event.position <= ledger.cursor.origin) return publication_of(event, excluded);
  const Lane* lane = lane_of(event, ledger);
  if (lane != nullptr && !(lane->skipped && event.version == lane->version)) {
    if (lane->troubled() && event.version == lane->version) return lane->first_event();
    return publication_of(event, lane->holds_back() ? held : pending);
  }
  if (event.position > ledger.cursor.position) return publication_of(event, pending);

  Publication publication = publication_of(event, published);
  const auto settlement = STELA_TRY(tables.settlement(event));
  if (!settlement) {
    publication.time = STELA_TRY(tables.passed_at(event.position));
    return publication;
  }
  publication.time = settlement->time;
  if (settlement->skipped) publication.state = skipped;
  if (settlement->first == event.version) {
    publication.attempts = settlement->attempts;
    publication.error = settlement->error;
  }
  return publication;
}

}  // namespace stela::backlog
