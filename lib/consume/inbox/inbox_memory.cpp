#include "consume/inbox/inbox_memory.hpp"

#include <map>

#include <stela/domain/table.hpp>

#include "base/errors.hpp"
#include "delivery/inbox_entry.hpp"
#include "delivery/table_names.hpp"
#include "store/companion.hpp"

namespace stela::consume {
namespace {

using delivery::forgotten_table;
using delivery::identity_of;
using delivery::inbox_table;
using delivery::InboxEntry;

/// An entry's key without the id, which has no NUL.
std::string_view source_key_of(std::string_view key) { return key.substr(0, key.rfind('\0') + 1); }

}  // namespace

InboxMemory::InboxMemory(Store store, const std::string& name, std::chrono::seconds remember_for)
    : store_(std::move(store)),
      prefix_(delivery::owner_prefix(name)),
      remember_for_(std::min<std::chrono::seconds>(remember_for, std::chrono::years(100))) {}

// The row under the prefix alone is for all sources together.
Result<void> InboxMemory::start() {
  if (const auto all = STELA_TRY(forgotten_through(prefix_))) forgotten_time_ = all->time;
  return {};
}

Result<InboxMemory::Answer> InboxMemory::recall(const EventView& event) const {
  const std::string key = prefix_ + identity_of(event);
  if (const auto row = STELA_TRY(store_.get(inbox_table, key))) {
    const auto entry = InboxEntry::decode(*row);
    return entry && entry->skipped ? Answer::skipped : Answer::handled;
  }
  if (event.time > forgotten_time_) return Answer::unseen;
  const auto forgotten = STELA_TRY(forgotten_through(source_key_of(key)));
  // A backdated event still has a new position.
  const bool is_later =
      !forgotten || event.time > forgotten->time || event.position > forgotten->position;
  return is_later ? Answer::unseen : Answer::cannot_tell;
}

Result<void> InboxMemory::remember(const EventView& event, domain::RowCache& rows) const {
  const InboxEntry entry{clock_of(store_), event.time, event.position};
  return rows.set(inbox_table, prefix_ + identity_of(event), entry.encode());
}

Result<void> InboxMemory::forget_some(std::size_t rows, const delivery::Parked& parked) {
  constexpr int sweeps_per_period = 8;
  if (!sweep_from_) {
    const Time now = clock_of(store_);
    if (now < next_sweep_) return {};
    next_sweep_ = now + remember_for_ / sweeps_per_period;
    // A parked message may be redriven at any time, and must then be judged as when it came.
    sweep_cutoff_ =
        std::min(now, STELA_TRY(parked.survey()).earliest_arrival.value_or(now)) - remember_for_;
    sweep_from_.emplace();
  }

  Commit commit;
  std::map<std::string, Place> reached;
  const auto include = [&](std::string_view source_key, Place place) {
    Place& last = reached.try_emplace(std::string(source_key), place).first->second;
    last = {std::max(last.time, place.time), std::max(last.position, place.position)};
  };
  const std::string from = *std::exchange(sweep_from_, std::nullopt);
  STELA_TRY(
      store_.scan(inbox_table, {prefix_, from}, [&](std::string_view key, std::string_view row) {
        if (rows-- == 0) sweep_from_ = key;
        // An event from the future stays until its time has passed, or it would cast doubt on all.
        const auto entry = InboxEntry::decode(row);
        if (!sweep_from_ && entry && std::max(entry->settled_at, entry->time) < sweep_cutoff_) {
          commit.erase(inbox_table, key);
          include(source_key_of(key), {entry->time, entry->position});
          include(prefix_, {entry->time, entry->position});
        }
        return !sweep_from_;
      }));
  if (reached.empty()) return {};
  for (const auto& [source_key, place] : reached) {
    if (const auto before = STELA_TRY(forgotten_through(source_key))) include(source_key, *before);
    commit.put(forgotten_table, source_key, detail::encode_plain(place));
  }
  forgotten_time_ = reached[prefix_].time;
  STELA_TRY(store_.commit(commit, Durability::buffered));
  return {};
}

Result<std::optional<InboxMemory::Place>> InboxMemory::forgotten_through(
    std::string_view source_key) const {
  const auto row = STELA_TRY(store_.get(forgotten_table, source_key));
  if (!row) return std::nullopt;
  if (Place place; detail::decode_plain(*row, place)) return std::optional(place);
  return detail::unreadable_row(forgotten_table.name, source_key);
}

}  // namespace stela::consume
