#include "removal/needs.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "consume/projection/projection_thread.hpp"
#include "delivery/records.hpp"
#include "delivery/table_names.hpp"
#include "delivery/tables.hpp"
#include "store/format/keys.hpp"

namespace stela::removal {
namespace {

Result<std::vector<std::string>> reader_keys(const Store& store) {
  std::vector<std::string> keys = STELA_TRY(delivery::Tables::names(store));
  for (const std::string& name : STELA_TRY(consume::projection_names(store))) {
    const auto record = STELA_TRY(consume::read_projection(store, name));
    if (!record) continue;
    for (const consume::BuildId build : {record->live, record->next}) {
      if (build != 0) keys.push_back(consume::table_prefix(build));
    }
    if (record->live == 0 && record->next == 0) keys.push_back(consume::projection_key(name));
  }
  std::ranges::sort(keys);
  return keys;
}

}  // namespace

Result<Needs> Needs::of(const Store& store) {
  Needs needs;
  needs.keys_ = STELA_TRY(reader_keys(store));
  needs.through_ = needs.none_through_ = UINT64_MAX;
  needs.add_cursor(store.position(), "a later commit");
  STELA_TRY(needs.add_relays(store));
  STELA_TRY(needs.add_projections(store));
  return needs;
}

Result<void> Needs::add_relays(const Store& store) {
  for (const std::string& name : STELA_TRY(delivery::Tables::names(store))) {
    const auto ledger = STELA_TRY(delivery::Tables(store, name).load());
    if (!ledger || is_inbox(ledger->cursor)) continue;
    add_cursor(ledger->cursor.position, fmt::format("the relay or subscription \"{}\"", name));
    for (const delivery::Lane& lane : ledger->lanes) {
      const Lane held{lane.version, readers_.size() - 1};
      Lane& first =
          lanes_.try_emplace(StreamName{lane.tenant, lane.stream}.prefix(), held).first->second;
      if (held.first < first.first) first = held;
      none_through_ = std::min(none_through_, std::max<Position>(lane.position, 1) - 1);
    }
  }
  return {};
}

Result<void> Needs::add_projections(const Store& store) {
  for (const std::string& name : STELA_TRY(consume::projection_names(store))) {
    const auto record = STELA_TRY(consume::read_projection(store, name));
    if (!record) continue;
    // An inline build saves its checkpoint only with a change, and has taken all since.
    const auto running = ProjectionThread::find(store, name);
    const bool is_inline = running && running->is_inline_now();
    const std::string reader = fmt::format("the projection \"{}\"", name);
    if (record->live == 0 && record->next == 0) add_cursor(0, reader);  // it has been emptied
    for (const consume::BuildId id : {is_inline ? 0 : record->live, record->next}) {
      if (id == 0) continue;
      const auto build = STELA_TRY(consume::read_build(store, id));
      add_cursor(build && !build->torn ? build->position : 0, reader);
    }
  }
  return {};
}

void Needs::add_cursor(Position cursor, std::string reader) {
  if (cursor < through_) slowest_ = readers_.size();
  through_ = std::min(through_, cursor);
  none_through_ = std::min(none_through_, cursor);
  readers_.push_back(std::move(reader));
}

const std::string* Needs::needed_by(const EventView& event) const {
  if (event.position <= none_through_) return nullptr;
  const auto lane = lanes_.find(StreamName{event.context.tenant, event.stream}.prefix());
  if (lane != lanes_.end() && event.version >= lane->second.first) {
    return &readers_[lane->second.reader];
  }
  return event.position > through_ ? &readers_[slowest_] : nullptr;
}

Result<void> Needs::check_current(const Store& store) const {
  const Error outdated{ErrorCode::conflict, "a relay or projection has started meanwhile"};
  if (!std::ranges::includes(keys_, STELA_TRY(reader_keys(store)))) return outdated;
  // One may have been removed, and have started over under the same name.
  return for_each_row(store, delivery::cursors_table, {},
                      [&](std::string_view, std::string_view row) -> Result<void> {
                        const delivery::Cursor cursor = STELA_TRY(delivery::decode_cursor(row));
                        if (is_inbox(cursor) || cursor.position >= through_) return {};
                        return outdated;
                      });
}

}  // namespace stela::removal
