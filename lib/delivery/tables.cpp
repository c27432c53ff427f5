#include "delivery/tables.hpp"

#include <utility>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "delivery/records.hpp"

namespace stela::delivery {
namespace {

constexpr std::string_view cursors_table = "stela.cursors";
constexpr std::string_view lanes_table = "stela.lanes";
constexpr std::string_view passed_table = "stela.passed";
constexpr std::string_view settled_table = "stela.settled";

constexpr std::size_t large_commit_bytes = limits::commit_bytes / 16;

/// A scan whose visitor can fail.
Result<void> for_each_row(const Store& store, std::string_view table, std::string_view prefix,
                          auto visit) {
  Result<void> outcome;
  STELA_TRY(store.scan(table, {.prefix = prefix}, [&](std::string_view key, std::string_view row) {
    outcome = visit(key, row);
    return outcome.has_value();
  }));
  return outcome;
}

Result<std::optional<Settlement>> first_settlement(const Store& store, std::string_view table,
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

Tables::Tables(Store store, std::string name)
    : store_(std::move(store)), name_(std::move(name)), prefix_(name_ + '\0') {}

Result<std::vector<std::string>> Tables::names(const Store& store, std::string_view prefix) {
  std::vector<std::string> names;
  STELA_TRY(store.scan(cursors_table, {.prefix = prefix},
                       [&](std::string_view key, std::string_view /*row*/) {
                         names.emplace_back(key.substr(prefix.size()));
                       }));
  return names;
}

Result<std::optional<Snapshot>> Tables::load() const {
  // The cursor first: if a save falls between the two reads, the newer lanes still cover it.
  const auto cursor = STELA_TRY(store_.get(cursors_table, name_));
  if (!cursor) return std::nullopt;
  Snapshot snapshot;
  snapshot.cursor = STELA_TRY(decode_cursor(*cursor));
  STELA_TRY(for_each_row(store_, lanes_table, prefix_,
                         [&](std::string_view /*key*/, std::string_view row) -> Result<void> {
                           snapshot.lanes.push_back(STELA_TRY(decode_lane(row)));
                           return {};
                         }));
  return snapshot;
}

Result<void> Tables::save(Ledger& ledger, Durability durability) const {
  if (const Changes& changes = ledger.changes(); changes.any) {
    Commit commit;
    for (const Settlement& settled : changes.settlements) {
      commit.put(settled_table, version_key(settled.tenant, settled.stream, settled.last),
                 encode(settled));
      STELA_TRY(write_if_large(commit));
    }
    for (const std::string& key : changes.lanes) {
      if (const Lane* lane = ledger.find(key)) {
        commit.put(lanes_table, prefix_ + key, encode(*lane));
      } else {
        commit.erase(lanes_table, prefix_ + key);
      }
      STELA_TRY(write_if_large(commit));
    }
    // The cursor goes last, so that a crash between the pieces of a large save only repeats events.
    if (changes.moved_at) {
      commit.put(passed_table, position_key(ledger.cursor().position),
                 encode(Settlement{.time = *changes.moved_at}));
    }
    commit.put(cursors_table, name_, encode(ledger.cursor()));
    STELA_TRY(store_.commit(commit, Durability::buffered));
    ledger.mark_saved();
  }
  if (durability == Durability::durable) STELA_TRY(store_.sync());
  return {};
}

Result<void> Tables::remove() const {
  Commit commit;
  for (const std::string_view table : {passed_table, settled_table, lanes_table}) {
    STELA_TRY(
        for_each_row(store_, table, prefix_, [&](std::string_view key, std::string_view /*row*/) {
          return write_if_large(commit.erase(table, key));
        }));
  }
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

Result<void> Tables::write_if_large(Commit& commit) const {
  if (commit.bytes() < large_commit_bytes) return {};
  STELA_TRY(store_.commit(commit, Durability::buffered));
  commit.clear();
  return {};
}

}  // namespace stela::delivery
