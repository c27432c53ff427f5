#include "delivery/tables.hpp"

#include <utility>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "delivery/records.hpp"
#include "delivery/table_names.hpp"
#include "store/audit.hpp"
#include "store/backup/effect_key.hpp"

namespace stela::delivery {
namespace {

Result<std::optional<Settlement>> first_settlement(const Store& store, TableName table,
                                                   KeyRange range) {
  std::optional<std::string> first;
  STELA_TRY(store.scan(table, range, [&](std::string_view /*key*/, std::string_view row) {
    first = row;
    return false;
  }));
  if (!first) return std::nullopt;
  return STELA_TRY(decode_settlement(*first));
}

}  // namespace

Tables::Tables(Store store, std::string name, std::shared_ptr<Sidecar> sidecar)
    : store_(std::move(store)),
      name_(std::move(name)),
      prefix_(owner_prefix(name_)),
      sidecar_(std::move(sidecar)) {}

Result<std::vector<std::string>> Tables::names(const Store& store) {
  return keys_of(store, cursors_table);
}

Result<std::optional<Snapshot>> Tables::load() const {
  // The cursor first: if a save falls between the two reads, the newer lanes still cover it.
  const auto cursor = STELA_TRY(store_.get(cursors_table, name_));
  if (!cursor) return std::nullopt;
  Snapshot snapshot;
  snapshot.cursor = STELA_TRY(decode_cursor(*cursor));
  STELA_TRY(for_each_row(store_, lanes_table, {.prefix = prefix_},
                         [&](std::string_view /*key*/, std::string_view row) -> Result<void> {
                           snapshot.lanes.push_back(STELA_TRY(decode_lane(row)));
                           return {};
                         }));
  return snapshot;
}

Result<void> Tables::save(Ledger& ledger, Durability durability) const {
  if (ledger.changes().any) {
    Commit commit;
    if (sidecar_) STELA_TRY(sidecar_->before_save(ledger, commit));
    for (const std::string& key : ledger.changes().lanes) {
      if (const Lane* lane = ledger.find(key)) {
        commit.put(lanes_table, prefix_ + key, encode(*lane));
      } else {
        commit.erase(lanes_table, prefix_ + key);
      }
      STELA_TRY(write_if_large(store_, commit));
    }
    // Positions in an inbox name no stored event that anyone could ask about.
    if (!is_inbox(ledger.cursor())) STELA_TRY(add_history(ledger, commit));
    for (const auto& [principal, action, detail] : ledger.changes().interventions) {
      const auto scope = ContextScope::exactly({.principal = principal});
      audit(store_, commit, action, detail.empty() ? name_ : name_ + ": " + detail);
    }
    // The cursor goes last, so that a crash between the pieces of a large save only repeats events.
    commit.put(cursors_table, name_, encode(ledger.cursor()));
    STELA_TRY(store_.commit(commit, Durability::buffered));
    ledger.mark_saved();
    if (sidecar_) STELA_TRY(sidecar_->after_save(ledger));
  }
  if (durability == Durability::durable) STELA_TRY(store_.sync());
  return {};
}

Result<void> Tables::add_history(const Ledger& ledger, Commit& commit) const {
  const Changes& changes = ledger.changes();
  for (const Settlement& settled : changes.settlements) {
    commit.put(settled_table, version_key(settled.tenant, settled.stream, settled.last),
               encode(settled));
    STELA_TRY(write_if_large(store_, commit));
  }
  if (changes.moved_at) {
    commit.put(passed_table, position_key(ledger.cursor().position),
               encode(Settlement{.time = *changes.moved_at}));
  }
  return {};
}

Result<void> Tables::remove() const {
  Commit commit;
  for (const TableName table : owned_tables) {
    STELA_TRY(for_each_row(store_, table, {.prefix = prefix_},
                           [&](std::string_view key, std::string_view /*row*/) {
                             return write_if_large(store_, commit.erase(table, key));
                           }));
  }
  // A restore would take them for the work of whoever has the name next.
  const TableName effects = global_table(backup::effects_table);
  STELA_TRY(for_each_row(store_, effects, {}, [&](std::string_view key, std::string_view /*row*/) {
    if (backup::EffectKey::of(key).owner() != name_) return Result<void>();
    return write_if_large(store_, commit.erase(effects, key));
  }));
  audit(store_, commit, "remove", name_);
  STELA_TRY(store_.commit(commit.erase(cursors_table, name_), Durability::durable));
  return {};
}

Result<std::optional<Settlement>> Tables::settlement(const EventView& event) const {
  const std::string key = version_key(event.context.tenant, event.stream, event.version);
  const std::string stream = key.substr(0, key.size() - sizeof(Version));
  auto next = STELA_TRY(first_settlement(store_, settled_table, {.prefix = stream, .from = key}));
  if (next && next->first > event.version) next.reset();
  return next;
}

Result<std::optional<Time>> Tables::passed_at(Position position) const {
  const std::string key = position_key(position);
  const auto run =
      STELA_TRY(first_settlement(store_, passed_table, {.prefix = prefix_, .from = key}));
  if (!run) return std::nullopt;
  return run->time;
}

std::string Tables::position_key(Position position) const {
  std::string key = prefix_;
  put_sortable(key, position.value);
  return key;
}

std::string Tables::version_key(std::string_view tenant, std::string_view stream,
                                Version version) const {
  std::string key;
  make_lane_key(key, tenant, stream, version);
  return prefix_ + key;
}

}  // namespace stela::delivery
