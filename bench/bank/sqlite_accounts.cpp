#include "bank/sqlite_accounts.hpp"

#include <cstring>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <stela/domain/repository.hpp>

#include "base/strings.hpp"

namespace stela::bench {
namespace {

const sql::Connection& with_tables(const SqliteTable& events) {
  events.connection().execute(R"(
      CREATE TABLE IF NOT EXISTS snapshots(
        stream TEXT PRIMARY KEY, state BLOB NOT NULL) WITHOUT ROWID)");
  return events.connection();
}

/// Shows rows that start with a type and a payload as events.
class EventRows {
 public:
  explicit EventRows(sql::Statement& rows) : rows_(rows) {}

  void query(auto visit, const auto&... arguments) {
    const auto on_row = [&] {
      event_.type = rows_.bytes(0);
      event_.data = rows_.bytes(1);
      visit(event_);
    };
    rows_.query(on_row, arguments...);
  }

 private:
  sql::Statement& rows_;
  EventView event_{.content_type = flatbuffers_content_type,
                   .schema_version = EventTraits<Booked>::type.version};
};

std::span<const std::byte> bytes_of(const Account& account) {
  return std::as_bytes(std::span(&account, 1));
}

Account select_account(sql::Statement& select, const std::string& stream) {
  Account account;
  select.query([&] { std::memcpy(&account, select.bytes(0).data(), sizeof account); }, stream);
  return account;
}

}  // namespace

SqliteAccounts::SqliteAccounts(const Path& file, BankOptions options)
    : options_(options),
      events_(file, options.durability),
      connection_(with_tables(events_)),
      select_tail_(connection_,
                   "SELECT type, data FROM events WHERE stream = ? AND version > ? "
                   "ORDER BY version"),
      select_tagged_(connection_,
                     "SELECT type, data FROM tags CROSS JOIN events USING(position) "
                     "WHERE tag = ? AND type = 'Booked' ORDER BY tags.position"),
      select_all_(connection_, "SELECT type, data, stream FROM events ORDER BY position"),
      select_snapshot_(connection_, "SELECT state FROM snapshots WHERE stream = ?"),
      put_snapshot_(connection_, "REPLACE INTO snapshots VALUES(?, ?)") {
  if (!options.is_being_filled) connection_.execute(sql::small_cache);
}

void SqliteAccounts::serve(Appends requests) {
  const Time now = std::chrono::system_clock::now();
  events_.transact([&] {
    for (const Append* request : requests) serve(*request, now);
  });
}

void SqliteAccounts::serve(const Append& request, Time now) {
  const StreamNumber account = options_.account_of(request);
  const auto deposit = BankOptions::booking(request);
  switch (options_.operation) {
    case Operation::bare_append:
      return insert(account, request.expected,
                    booked(request.expected.value + 1, deposit.cents, deposit.details), now);
    case Operation::command: return execute(account, deposit, now);
    case Operation::transfer:
      execute(account, BankOptions::booking(request, -1), now);
      return execute(options_.payee_of(request), BankOptions::booking(request, 1), now);
    case Operation::conditional_append:
      const Account folded = read_tag(account);
      return insert(account, folded.entries, folded.decide(deposit).events.value(), now);
  }
}

void SqliteAccounts::execute(StreamNumber account, Book<std::string_view> command, Time now) {
  const std::string stream = account_stream(account);
  Folded& folded = current(stream);
  const std::vector<Event> events = folded.account.decide(command).events.value();
  insert(account, folded.account.entries, events, now);
  for (const Event& event : events) {
    folded.account.apply(*flatbuffers::GetRoot<Booked>(event.data.data()));
  }
  snapshot_if_due(stream, folded);
}

void SqliteAccounts::insert(StreamNumber account, Version expected, EventSpan events, Time now) {
  const std::string stream = account_stream(account);
  for (const Event& event : events) {
    const Position position = events_.insert(stream, ++expected, event, now);
    if (options_.tags_events) events_.insert_tag(account_tag(account), position);
  }
}

SqliteAccounts::Folded& SqliteAccounts::current(const std::string& stream) {
  if (!options_.caches) cache_.clear();
  const auto [entry, is_new] = cache_.try_emplace(stream);
  Folded& folded = entry->second;
  if (!is_new) return folded;
  if (options_.takes_snapshots) folded.account = select_account(select_snapshot_, stream);
  folded.snapshot_entries = folded.account.entries;
  EventRows(select_tail_)
      .query([&](const EventView& event) { fold(folded.account, event); }, stream,
             folded.snapshot_entries);
  snapshot_if_due(stream, folded);
  return folded;
}

void SqliteAccounts::snapshot_if_due(const std::string& stream, Folded& folded) {
  static const std::uint64_t every = RepositoryOptions().snapshot_every;
  if (!options_.takes_snapshots || folded.account.entries < folded.snapshot_entries + every) return;
  put_snapshot_.run(stream, bytes_of(folded.account));
  folded.snapshot_entries = folded.account.entries;
}

Account SqliteAccounts::load(StreamNumber account) {
  return current(account_stream(account)).account;
}

Account SqliteAccounts::read_tag(StreamNumber account) {
  Account folded;
  EventRows(select_tagged_)
      .query([&](const EventView& event) { fold(folded, event); }, account_tag(account));
  return folded;
}

void SqliteAccounts::scan(EventVisitor visit) {
  EventRows(select_all_).query([&](EventView& event) {
    event.stream = select_all_.bytes(2);
    visit(event);
  });
}

void SqliteAccounts::rebuild_balances() {
  events_.transact([&] {
    absl::flat_hash_map<std::string, Account> rows;
    EventRows(select_all_).query([&](const EventView& event) {
      fold(rows[to_absl(select_all_.bytes(2))], event);
    });
    connection_.execute(
        "DROP TABLE IF EXISTS balances;"
        "CREATE TABLE balances(stream TEXT PRIMARY KEY, state BLOB NOT NULL) WITHOUT ROWID");
    sql::Statement insert(connection_, "INSERT INTO balances VALUES(?, ?)");
    for (const auto& [stream, row] :
         absl::btree_map<std::string, Account>(rows.begin(), rows.end())) {
      insert.run(stream, bytes_of(row));
    }
  });
}

Account SqliteAccounts::balance(StreamNumber account) {
  sql::Statement select(connection_, "SELECT state FROM balances WHERE stream = ?");
  return select_account(select, account_stream(account));
}

}  // namespace stela::bench
