#include "removal/rows.hpp"

#include "base/errors.hpp"
#include "base/log.hpp"
#include "delivery/records.hpp"
#include "delivery/table_names.hpp"
#include "domain/snapshots.hpp"
#include "relay/ledger_change.hpp"
#include "relay/relay_thread.hpp"
#include "removal/effects.hpp"
#include "store/read/all_rows.hpp"
#include "store/removal/rewrite.hpp"

namespace stela::removal {
namespace {

using delivery::settled_table;

Result<void> write_rest(const Store& store, const Commit& commit) {
  if (!commit.empty()) STELA_TRY(store.commit(commit, Durability::buffered));
  return {};
}

StreamName stream_of_settlement(std::string_view key) {
  return StreamName::of(key_prefix(key).substr(key.find('\0') + 1));
}

Result<void> clear_lanes(delivery::Ledger& ledger,
                         const std::function<Result<bool>(StreamName)>& selects) {
  std::vector<Position> failed;
  for (const delivery::Lane& lane : ledger.snapshot().lanes) {
    if (!lane.troubled() || !STELA_TRY(selects({lane.tenant, lane.stream}))) continue;
    if (!lane.skipped) failed.push_back(lane.position);
    ledger.edit(*ledger.find(lane.key()), [](delivery::Lane& edited) { edited.error.clear(); });
  }
  if (!failed.empty()) STELA_TRY(ledger.redrive(failed));
  // Nothing says which event it was about.
  if (!ledger.cursor().last_error.empty()) {
    ledger.edit_cursor().last_error = "its text was dropped by an erasure";
  }
  return {};
}

}  // namespace

Result<void> drop_snapshots(const Store& store, StreamName name, Commit& commit) {
  const TableName table{domain::Snapshots::table, name.tenant};
  return store.scan(table, {.prefix = ended(name.stream)},
                    [&](std::string_view key, std::string_view) { commit.erase(table, key); });
}

Result<void> edit_commands(
    const Store& store,
    const std::function<Result<Edit>(std::string_view tenant, domain::CommandRecord&)>& edit) {
  Commit commit;
  const auto visit = [&](const RowName& row, std::string_view value) -> Result<void> {
    domain::CommandRecord record;
    if (!detail::decode_plain(value, record)) return detail::unreadable_row(row.table, row.key);
    const Edit made = STELA_TRY(edit(row.tenant, record));
    const TableName table{row.table, row.tenant};
    if (made == Edit::changed) commit.put(table, row.key, detail::encode_plain(record));
    if (made == Edit::dropped) commit.erase(table, row.key);
    return write_if_large(store, commit);
  };
  STELA_TRY(for_each_row_of_tables(store, ended(domain::CommandRun::table), visit));
  return write_rest(store, commit);
}

Result<void> trim_relay_histories(const Store& store) {
  Commit commit;
  const Position removed = removed_through(store);
  // A position follows the prefix in each key.
  const auto trim_by_position = [&](TableName table, const std::string& prefix) -> Result<void> {
    Result<void> written;
    STELA_TRY(store.scan(table, {.prefix = prefix}, [&](std::string_view key, std::string_view) {
      if (sortable_suffix(key.substr(prefix.size(), key_number_bytes)) > removed) return false;
      return (written = write_if_large(store, commit.erase(table, key))).has_value();
    }));
    return written;
  };
  for (const std::string& name : STELA_TRY(delivery::Tables::names(store))) {
    STELA_TRY(trim_by_position(delivery::passed_table, delivery::owner_prefix(name)));
  }
  STELA_TRY(trim_effects(store));
  const auto trim = [&](std::string_view key, std::string_view) -> Result<void> {
    const StreamName name = stream_of_settlement(key);
    const ReadStream last{
        .from = sortable_suffix(key), .limit = 1, .tenant = std::string(name.tenant)};
    const auto read = store.read(name.stream, last, [](const EventView&) {});
    if (read) return {};
    if (read.error().code != ErrorCode::removed) return read.error();
    return write_if_large(store, commit.erase(settled_table, key));
  };
  STELA_TRY(for_each_row(store, settled_table, {}, trim));
  return write_rest(store, commit);
}

void expire_reads(const Store& store) {
  const Deadline deadline = default_stop_deadline();
  const std::string prefix = relay_key("");
  for (const auto& [key, companion] : companions_of(store, prefix)) {
    const std::string name = key.substr(prefix.size());
    const auto relay = RelayThread::find(store, name);
    if (!relay || relay->runner().expire_reads(deadline)) continue;
    log(LogLevel::warning,
        fmt::format("\"{}\" is still in a send that began before the erasure", name));
  }
}

Result<bool> is_followed(const Store& store, StreamName name) {
  const auto row = STELA_TRY(store.get({owners_table, name.tenant}, name.stream));
  return row && !row->ends_with(store.info().id);
}

Result<void> clear_errors(const Store& store,
                          const std::function<Result<bool>(StreamName)>& selects) {
  for (const std::string& name : STELA_TRY(delivery::Tables::names(store))) {
    const auto cleared = change_ledger(
        store, name, [&](delivery::Ledger& ledger) { return clear_lanes(ledger, selects); });
    if (!cleared && cleared.error().code != ErrorCode::not_found) return cleared;
  }
  Commit commit;
  const auto clear = [&](std::string_view key, std::string_view row) -> Result<void> {
    delivery::Settlement settled = STELA_TRY(delivery::decode_settlement(row));
    if (settled.error.empty() || !STELA_TRY(selects(stream_of_settlement(key)))) return {};
    settled.error.clear();
    return write_if_large(store, commit.put(settled_table, key, encode(settled)));
  };
  STELA_TRY(for_each_row(store, settled_table, {}, clear));
  return write_rest(store, commit);
}

Result<void> drop_own_rows(const Store& store, std::string_view tenant) {
  Commit commit;
  const auto drop = [&](const RowName& row, std::string_view) -> Result<void> {
    if (row.table.starts_with("stela.") && !row.table.starts_with("stela.view.") &&
        row.table != domain::CommandRun::table) {
      return {};
    }
    return write_if_large(store, commit.erase({row.table, row.tenant}, row.key));
  };
  STELA_TRY(for_each_row_of_tenant(store, tenant, drop));
  return write_rest(store, commit);
}

}  // namespace stela::removal
