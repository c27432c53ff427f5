#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "consume/subscription_sink.hpp"
#include "delivery/records.hpp"
#include "delivery/table_names.hpp"
#include "operations/restore/rewind.hpp"
#include "store/backup/effect_key.hpp"
#include "store/removal/rewrite.hpp"

namespace stela::rewind {
namespace {

using namespace delivery;
using backup::Effect;
using backup::EffectKey;
using Cursors = std::map<std::string, delivery::Cursor, std::less<>>;
using Mark = consume::SubscriptionSink::Mark;

RowName row_of(TableName table, std::string_view key) { return {table.name, {}, key}; }

std::string_view owner_of(std::string_view key) { return key.substr(0, key.find('\0')); }

bool is_subscription(const delivery::Cursor& cursor) {
  return cursor.destination.kind == "subscription";
}

/// Without inboxes, whose positions are not the store's.
Result<Cursors> read_cursors(const RowEditor& rows) {
  Cursors cursors;
  STELA_TRY(
      rows.scan(cursors_table.name, [&](const RowName& name, std::string_view row) -> Result<void> {
        delivery::Cursor cursor = STELA_TRY(decode_cursor(row));
        if (!is_inbox(cursor)) cursors.emplace(name.key, std::move(cursor));
        return {};
      }));
  return cursors;
}

Result<void> scan_owned(const RowEditor& rows, TableName table, const Cursors& cursors,
                        const RowEditor::Visit& visit) {
  return rows.scan(table.name, [&](const RowName& name, std::string_view row) {
    return cursors.contains(owner_of(name.key)) ? visit(name, row) : Result<void>();
  });
}

/// A row about a range is keyed by its last number. This cuts the range off at `last`.
Result<void> cut_range(const RowEditor& rows, const RowName& name, std::string_view row,
                       std::uint64_t last) {
  const std::string key(NumberedKey(std::string(key_prefix(name.key))).at(last));
  if (!STELA_TRY(rows.store().get(global_table(name.table), key))) {
    STELA_TRY(rows.put({name.table, {}, key}, row));
  }
  return rows.erase(name);
}

Result<void> cut_settlement(const RowEditor& rows, const RowName& name, std::string_view row) {
  const auto stream = StreamName::of(key_prefix(name.key).substr(owner_of(name.key).size() + 1));
  const Version head = STELA_TRY(rows.store().version(stream.stream, stream.tenant));
  if (sortable_suffix(name.key) <= head.value) return {};
  if (STELA_TRY(decode_settlement(row)).first > head) return rows.erase(name);
  return cut_range(rows, name, row, head.value);
}

/// Puts back the marks of work that still stands, for the events that `is_repeated`.
Result<void> restore_marks(
    const RowEditor& rows,
    const std::function<bool(std::string_view owner, const Mark&)>& is_repeated) {
  return rows.scan(backup::effects_table,
                   [&](const RowName& name, std::string_view row) -> Result<void> {
                     const EffectKey work = EffectKey::of(name.key);
                     if (work.effect != Effect::subscription ||
                         !is_repeated(work.owner(), STELA_TRY(Mark::decode(work.mark_key, row)))) {
                       return {};
                     }
                     return rows.put(row_of(handled_table, work.mark_key), row);
                   });
}

std::string lane_key(std::string_view owner, const Mark& mark) {
  std::string key;
  make_lane_key(key, mark.tenant, mark.stream);
  return owner_prefix(owner) + key;
}

/// Leaves each of these streams behind from the lane's version on, unless it already is.
Result<void> open_lanes(const RowEditor& rows, std::map<std::string, Lane> lanes) {
  STELA_TRY(
      rows.scan(lanes_table.name, [&](const RowName& name, std::string_view row) -> Result<void> {
        const auto wanted =
            lanes.find(std::string(NumberedKey(std::string(key_prefix(name.key))).at(0)));
        if (wanted == lanes.end()) return {};
        const Lane held = STELA_TRY(decode_lane(row));
        if (held.version >= wanted->second.version) return rows.erase(name);
        if (!held.single) lanes.erase(wanted);
        return {};
      }));
  for (const auto& [key, lane] : lanes) STELA_TRY(rows.put(row_of(lanes_table, key), encode(lane)));
  return {};
}

}  // namespace

Result<void> ledgers(const RowEditor& rows, Notes& notes) {
  const Store& store = rows.store();
  const Position end = store.position();
  Cursors cursors = STELA_TRY(read_cursors(rows));
  for (auto& [name, cursor] : cursors) {
    if (cursor.position <= end) continue;
    notes.push_back(fmt::format(
        "{} had come to position {}, and goes on after {}.{}", excerpt(name), cursor.position, end,
        is_subscription(cursor) ? "" : " What it sent in between stays sent."));
    cursor.position = end;
    cursor.origin = std::min(cursor.origin, end);
    STELA_TRY(rows.put(row_of(cursors_table, name), encode(cursor)));
  }
  STELA_TRY(scan_owned(rows, lanes_table, cursors,
                       [&](const RowName& name, std::string_view row) -> Result<void> {
                         const Lane lane = STELA_TRY(decode_lane(row));
                         const Version head = STELA_TRY(store.version(lane.stream, lane.tenant));
                         return lane.version > head ? rows.erase(name) : Result<void>();
                       }));
  STELA_TRY(scan_owned(rows, passed_table, cursors, [&](const RowName& name, std::string_view row) {
    return sortable_suffix(name.key) > end.value ? cut_range(rows, name, row, end.value)
                                                 : Result<void>();
  }));
  return scan_owned(rows, settled_table, cursors, [&](const RowName& name, std::string_view row) {
    return cut_settlement(rows, name, row);
  });
}

Result<void> handlers(const RowEditor& rows, Notes& notes) {
  const Position end = rows.store().position();
  const Cursors cursors = STELA_TRY(read_cursors(rows));
  std::map<std::string, Lane> lanes;
  std::map<std::string, std::uint64_t> events_again;
  std::map<std::string, std::uint64_t> messages_again;
  STELA_TRY(rows.scan(backup::effects_table,
                      [&](const RowName& name, std::string_view row) -> Result<void> {
                        const EffectKey work = EffectKey::of(name.key);
                        if (work.committed <= end) return {};
                        STELA_TRY(rows.erase(name));
                        const std::string owner(work.owner());
                        if (work.effect == Effect::inbox) {
                          ++messages_again[owner];
                          return rows.erase(row_of(inbox_table, work.mark_key));
                        }
                        STELA_TRY(rows.erase(row_of(handled_table, work.mark_key)));
                        const Mark mark = STELA_TRY(Mark::decode(work.mark_key, row));
                        const auto cursor = cursors.find(owner);
                        if (cursor == cursors.end() || mark.position > end) return {};
                        ++events_again[owner];
                        if (mark.position > cursor->second.position) return {};
                        const Lane lane{mark.tenant, mark.stream, mark.version, mark.position};
                        Lane& lowest = lanes.try_emplace(lane_key(owner, mark), lane).first->second;
                        if (lane.version < lowest.version) lowest = lane;
                        return {};
                      }));
  STELA_TRY(open_lanes(rows, lanes));
  STELA_TRY(restore_marks(rows, [&](std::string_view owner, const Mark& mark) {
    const auto lane = lanes.find(lane_key(owner, mark));
    return lane != lanes.end() && mark.version >= lane->second.version;
  }));
  for (const auto& [name, count] : events_again) {
    notes.push_back(fmt::format("{} handles again the events whose work came after that point: {}.",
                                excerpt(name), count));
  }
  for (const auto& [name, count] : messages_again) {
    notes.push_back(
        fmt::format("The inbox {} has forgotten the messages that it handled after that point: {}. "
                    "Have the broker deliver them again.",
                    excerpt(name), count));
  }
  return {};
}

Result<void> ledgers_to_origin(const RowEditor& rows, Notes& notes) {
  Cursors cursors = STELA_TRY(read_cursors(rows));
  for (auto& [name, cursor] : cursors) {
    cursor.position =
        std::min(cursor.position, std::max(cursor.origin, removed_through(rows.store())));
    cursor.paused |= is_subscription(cursor);
    STELA_TRY(rows.put(row_of(cursors_table, name), encode(cursor)));
    notes.push_back(fmt::format(
        "{} starts over after position {}, as nothing says which events it had left behind.{}",
        excerpt(name), cursor.position,
        is_subscription(cursor) ? " It is paused, since it may repeat work." : ""));
  }
  STELA_TRY(scan_owned(rows, lanes_table, cursors,
                       [&](const RowName& name, std::string_view) { return rows.erase(name); }));
  return restore_marks(
      rows, [&](std::string_view owner, const Mark&) { return cursors.contains(owner); });
}

}  // namespace stela::rewind
