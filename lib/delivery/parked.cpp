#include "delivery/parked.hpp"

#include "base/erased.hpp"
#include "base/errors.hpp"
#include "base/event_content.hpp"
#include "delivery/inbox_entry.hpp"
#include "delivery/table_names.hpp"
#include "store/companion.hpp"
#include "store/format/event_codec.hpp"

namespace stela::delivery {

Parked::Parked(Store store, std::string_view name)
    : store_(std::move(store)), prefix_(owner_prefix(name)) {}

std::int64_t Parked::bytes_of(const EventView& event) {
  constexpr std::int64_t usual_rest = 256;
  return std::ssize(event.data) + usual_rest;
}

void Parked::put(Commit& commit, const Arrival& arrival) const {
  const EventView& event = arrival.event;
  std::string row;
  put_fixed(row, event.commit_time);
  put_varint(row, event.version.value);
  put_varint(row, event.position.value);
  put_text(row, arrival.error);
  put_context(row, event.context);
  put_event(row, copy_of(event), event.stream);
  commit.put(parked_table, key_of(event.context.tenant, event.stream, arrival.number.value), row);
}

Result<void> Parked::scan(KeyRange range, Visitor<const Arrival&> visit) const {
  const Identity nobody;  // each message has its own id and source
  EventDecoder decoder(nobody);
  std::optional<Error> damage;
  STELA_TRY(store_.scan(parked_table, range, [&](std::string_view key, std::string_view row) {
    ByteReader in(row);
    const auto arrived = in.fixed<Time>();
    Segment single{.name = StreamName::of(key_prefix(key).substr(prefix_.size())),
                   .first_version = in.varint(),
                   .first_position = in.varint(),
                   .count = 1,
                   .commit_time = arrived,
                   .body = {}};
    const std::string_view error = in.text();
    single.body = in.rest();
    const Walk walked = decoder.walk(single, [&](const EventView& event) {
      return visit({sortable_suffix(key), event, error});
    });
    if (walked == Walk::malformed) {
      damage = make_error(ErrorCode::damaged, "a parked message of {} is malformed",
                          single.name.quoted());
    }
    return walked == Walk::finished;
  }));
  return damage ? Result<void>(*damage) : Result<void>();
}

Result<void> Parked::read(std::string_view tenant, std::string_view stream, Version first,
                          Visitor<const Arrival&> visit) const {
  const std::string from = key_of(tenant, stream, first);
  return scan({.prefix = key_prefix(from), .from = from}, visit);
}

Result<void> Parked::read(const Lane& lane, Visitor<const Arrival&> visit) const {
  return read(lane.tenant, lane.stream, lane.version,
              [&](const Arrival& arrival) { return visit(arrival) && !lane.single; });
}

Result<Parked::Survey> Parked::survey() const {
  Survey survey;
  STELA_TRY(scan({.prefix = prefix_}, [&](const Arrival& arrival) {
    survey.bytes += bytes_of(arrival.event);
    if (!arrival.error.empty()) return;
    survey.earliest_arrival =
        std::min(arrival.event.commit_time, survey.earliest_arrival.value_or(Time::max()));
  }));
  return survey;
}

Result<std::int64_t> Parked::erase_settled(const Ledger& ledger, Commit& commit) const {
  std::int64_t bytes = 0;
  for (const Settlement& settled : ledger.changes().settlements) {
    Result<void> noted;
    STELA_TRY(read(settled.tenant, settled.stream, settled.first, [&](const Arrival& arrival) {
      if (arrival.number.value > settled.last) return false;
      bytes += bytes_of(arrival.event);
      commit.erase(parked_table, key_of(settled.tenant, settled.stream, arrival.number.value));
      if (settled.skipped && arrival.error.empty()) noted = note_skipped(arrival.event, commit);
      return arrival.number.value < settled.last;
    }));
    STELA_TRY(noted);
    STELA_TRY(write_if_large(store_, commit));
  }
  return bytes;
}

Result<std::uint64_t> Parked::erase_data(Visitor<const EventView&> selects, bool dry_run,
                                         Visitor<const EventView&> erased) const {
  std::uint64_t count = 0;
  const auto erase = [&](const Arrival& arrival) -> Result<void> {
    const EventView& event = arrival.event;
    const std::string key = key_of(event.context.tenant, event.stream, arrival.number.value);
    // Its inbox may have settled it meanwhile, and then it must not come back.
    const auto row = STELA_TRY(store_.get(parked_table, key));
    if (!row) return {};
    EventView place = event;
    place.context = {.tenant = event.context.tenant};
    const Event left = erased_form(event);
    Commit commit;
    commit.expect_row(parked_table, key, *row);
    put(commit, {arrival.number, EventViewer().view(left, place)});
    const auto committed = store_.commit(commit, Durability::buffered);
    if (!committed && committed.error().code != ErrorCode::conflict) return committed.error();
    erased(event);
    return {};
  };
  Result<void> outcome;
  STELA_TRY(scan({.prefix = prefix_}, [&](const Arrival& arrival) {
    if (!is_erasable(arrival.event) || !selects(arrival.event)) return true;
    ++count;
    if (!dry_run) outcome = erase(arrival);
    return outcome.has_value();
  }));
  STELA_TRY(outcome);
  return count;
}

Result<void> Parked::note_skipped(const EventView& event, Commit& commit) const {
  const std::string key = prefix_ + identity_of(event);
  if (STELA_TRY(store_.get(inbox_table, key))) return {};
  commit.put(inbox_table, key,
             InboxEntry{clock_of(store_), event.time, event.position, true}.encode());
  return {};
}

Result<void> Parked::erase_unfinished(Snapshot& ledger) const {
  const Position cursor = ledger.cursor.position;
  Commit commit;
  STELA_TRY(
      store_.scan(parked_table, {.prefix = prefix_}, [&](std::string_view key, std::string_view) {
        if (cursor < sortable_suffix(key)) commit.erase(parked_table, key);
      }));
  std::erase_if(ledger.lanes, [&](const Lane& lane) {
    const bool unfinished = lane.position > cursor;
    if (unfinished) commit.erase(lanes_table, prefix_ + lane.key());
    return unfinished;
  });
  STELA_TRY(store_.commit(commit, Durability::buffered));
  return {};
}

std::string Parked::key_of(std::string_view tenant, std::string_view stream, Version number) const {
  std::string key;
  make_lane_key(key, tenant, stream, number);
  return prefix_ + key;
}

}  // namespace stela::delivery
