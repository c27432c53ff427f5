#include "consume/inbox/inbox_feed.hpp"

#include "base/errors.hpp"
#include "store/companion.hpp"
#include "store/read/query.hpp"
#include "store/tables.hpp"

namespace stela::consume {

using delivery::Arrival;

InboxFeed::InboxFeed(const Store& store, const std::string& name,
                     std::shared_ptr<Arrivals> arrivals, std::size_t handler,
                     std::vector<std::string> types, std::uint64_t max_parked_bytes)
    : store_(store),
      parked_(store, name),
      arrivals_(std::move(arrivals)),
      handler_(handler),
      types_(std::move(types)),
      max_parked_bytes_(max_parked_bytes) {}

Result<void> InboxFeed::start(delivery::Snapshot& ledger) {
  saved_ = start_ = ledger.cursor.position;
  STELA_TRY(parked_.erase_unfinished(ledger));
  parked_bytes_ = STELA_TRY(parked_.survey()).bytes;
  return {};
}

Result<void> InboxFeed::check_room() const {
  if (parked_bytes_ <= 0) return {};
  if (std::cmp_less(parked_bytes_, max_parked_bytes_)) return check_disk(store_);
  return make_error(ErrorCode::limit_exceeded,
                    "max_parked_bytes ({}) is reached; redrive or skip the dead letters",
                    max_parked_bytes_);
}

Result<void> InboxFeed::park(const delivery::Ledger& ledger, Commit& commit) {
  parked_bytes_ -= STELA_TRY(parked_.erase_settled(ledger, commit));
  if (ledger.lane_count() == 0) {
    parked_bytes_ = 0;  // an erasure may have shrunk messages since they were counted
    return {};
  }
  // Copied out, since the source must not wait for a commit.
  std::vector<std::pair<Position, Arrivals::Held>> left_behind;
  read_arrivals(saved_, ledger.cursor().position, [&](const Arrival& arrival) {
    const EventView& event = arrival.event;
    if (ledger.lane_of(event.context.tenant, event.stream, arrival.number.value) == nullptr) return;
    left_behind.push_back({arrival.number, {RecordedEvent(event), std::string(arrival.error)}});
  });
  for (const auto& [number, held] : left_behind) {
    parked_.put(commit, {number, held.event, held.error});
    parked_bytes_ += delivery::Parked::bytes_of(held.event);
    STELA_TRY(write_if_large(store_, commit));
  }
  return {};
}

Result<void> InboxFeed::release(const delivery::Ledger& ledger) {
  const Position cursor = ledger.cursor().position;
  if (saved_.exchange(cursor) == cursor) return {};
  STELA_TRY(store_.sync());
  arrivals_->release(handler_, receipt_of(cursor));
  return {};
}

Result<void> InboxFeed::read_new_events(delivery::Window& window, EventVisitor take) {
  read_arrivals(window.cursor, window.through,
                [&](const Arrival& arrival) { return offer(arrival, take); });
  return {};
}

// Each window's lanes have been saved, unless the store has failed. Then nothing may be read, or a
// lane whose messages are not yet parked would pass for an empty one.
Result<void> InboxFeed::read_lane(const delivery::LaneRead& lane, Position cursor,
                                  EventVisitor take) {
  if (saved_.load() < cursor) return make_error(ErrorCode::io, "its messages could not be parked");
  return parked_.read(lane.tenant, lane.stream, lane.first, [&](const Arrival& arrival) {
    return (!lane.last || arrival.number.value <= *lane.last) && offer(arrival, take);
  });
}

void InboxFeed::read_arrivals(Position after, Position last, Visitor<const Arrival&> visit) const {
  arrivals_->read(
      receipt_of(after) + 1, receipt_of(last), [&](Receipt receipt, const Arrivals::Held& held) {
        const bool is_wanted =
            held.error.empty() ? has_type_and_tags(held.event, types_, {}) : handler_ == 0;
        return !is_wanted || visit({number_of(receipt), held.event, held.error});
      });
}

bool InboxFeed::offer(const Arrival& arrival, EventVisitor take) {
  EventView numbered = arrival.event;
  originals_[arrival.number.value] = {numbered.version, numbered.position,
                                      std::string(arrival.error)};
  numbered.position = arrival.number;
  numbered.version = arrival.number.value;
  return take(numbered);
}

}  // namespace stela::consume
