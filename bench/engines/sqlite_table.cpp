#include "engines/sqlite_table.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "harness/check.hpp"

namespace stela::bench {
namespace {

constexpr std::uint64_t rows_per_publication = 1000;

using Uuid = std::array<std::uint64_t, 2>;

sql::Connection open_with_table(const Path& file) {
  sql::Connection connection(file);
  connection.execute(R"(
      CREATE TABLE IF NOT EXISTS events(
        position INTEGER PRIMARY KEY, stream TEXT NOT NULL, version INTEGER NOT NULL,
        id BLOB NOT NULL, type TEXT NOT NULL, time INTEGER NOT NULL, data BLOB NOT NULL,
        sent INTEGER NOT NULL DEFAULT 0, UNIQUE(stream, version));
      CREATE TABLE IF NOT EXISTS tags(
        tag TEXT, position INTEGER, PRIMARY KEY(tag, position)) WITHOUT ROWID)");
  return connection;
}

/// Reads a row of position, version, id, type, time and data.
void decode(const sql::Statement& row, EventView& event) {
  Uuid id{};
  std::memcpy(id.data(), row.bytes(2).data(), sizeof id);
  event.position = row.number(0);
  event.version = row.number(1);
  event.id = EventIdView(id[0], id[1]);
  event.type = row.bytes(3);
  event.time = Time(std::chrono::nanoseconds(row.number(4)));
  event.data = row.bytes(5);
}

void read_stream(sql::Statement& select, const std::string& stream, Digest& digest) {
  EventView event{.stream = stream};
  const auto visit = [&] {
    decode(select, event);
    digest(event);
  };
  select.query(visit, stream);
}

}  // namespace

SqliteTable::SqliteTable(const Path& file, Durability durability)
    : durability_(durability),
      connection_(open_with_table(file)),
      begin_(connection_, "BEGIN IMMEDIATE"),
      commit_(connection_, "COMMIT"),
      insert_(connection_,
              "INSERT INTO events(stream, version, id, type, time, data) VALUES(?, ?, ?, ?, ?, ?)"),
      select_head_(connection_, "SELECT max(version) FROM events WHERE stream = ?"),
      select_stream_(connection_,
                     "SELECT position, version, id, type, time, data FROM events "
                     "WHERE stream = ? ORDER BY version"),
      select_range_(connection_,
                    "SELECT position, version, id, type, time, data, stream FROM events "
                    "WHERE position > ? AND position <= ? ORDER BY position"),
      mark_sent_(connection_, "UPDATE events SET sent = 1 WHERE position > ? AND position <= ?"),
      insert_tag_(connection_, "INSERT INTO tags VALUES(?, ?)"),
      select_last_(connection_,
                   "SELECT position, version, id, type, time, data FROM events "
                   "WHERE stream = ? ORDER BY version DESC LIMIT 1"),
      last_(sql::Statement(connection_, "SELECT max(position) FROM events").select_number()),
      id_bits_(last_.value) {
  set_durability(durability);
}

void SqliteTable::set_durability(Durability durability) {
  connection_.execute(durability == Durability::durable ? "PRAGMA synchronous = FULL"
                                                        : "PRAGMA synchronous = NORMAL");
}

void SqliteTable::index(const EventShape& events) {
  if (events.has_chosen_id) connection_.execute("CREATE UNIQUE INDEX ids ON events(id)");
  keeps_tags_ = events.is_tagged;
}

void SqliteTable::write(Appends group) {
  const Time now = std::chrono::system_clock::now();
  transact([&] {
    while (publishing_ && last_sent_ + rows_per_publication <= last_) publish_batch();
    for (const auto* append : group) insert(*append, now);
  });
}

void SqliteTable::transact(Visitor<> work) {
  begin_.run();
  work();
  commit_.run();
}

void SqliteTable::insert(const Append& append, Time now) {
  auto& head = head_of(append.stream);
  check_count("the stream's version", head.value, append.expected.value);
  for (const auto& event : append.events) {
    const Position position = insert(append.stream, ++head, event, now);
    if (!keeps_tags_) continue;
    for (const auto& tag : event.tags) insert_tag(tag, position);
  }
}

Position SqliteTable::insert(std::string_view stream, Version version, const Event& event,
                             Time now) {
  const std::uint64_t nanoseconds = now.time_since_epoch().count();
  const Uuid generated{nanoseconds, id_bits_.next()};
  const auto id = event.id.empty() ? std::as_bytes(std::span<const std::uint64_t>(generated))
                                   : std::as_bytes(std::span(event.id));
  insert_.run(stream, version.value, id, event.type, nanoseconds,
              std::as_bytes(std::span(event.data)));
  return ++last_;
}

Version& SqliteTable::head_of(const std::string& stream) {
  const auto [head, is_new] = heads_.try_emplace(stream);
  if (is_new) head->second = select_head_.select_number(stream);
  return head->second;
}

void SqliteTable::load(const std::string& stream, Digest& digest) {
  read_stream(select_stream_, stream, digest);
}

void SqliteTable::load_last(const std::string& stream, Digest& digest) {
  read_stream(select_last_, stream, digest);
}

void SqliteTable::scan(Digest& digest) { read_range(0, last_, digest); }

template <class Visit>
void SqliteTable::read_range(Position after, Position last, Visit& visit) {
  EventView event;
  const auto on_row = [&] {
    decode(select_range_, event);
    event.stream = select_range_.bytes(6);
    visit(event);
  };
  select_range_.query(on_row, after.value, last.value);
}

void SqliteTable::mark_all_unsent() {
  connection_.execute("UPDATE events SET sent = 0 WHERE sent");
  checkpoint();
  last_sent_ = 0;
  published_ = 0;
}

void SqliteTable::publish_while_writing(std::size_t relays) {
  publishing_ = true;
  relays_ = relays;
}

void SqliteTable::publish_batch() {
  const auto last = std::min(last_sent_ + rows_per_publication, last_);
  const auto count = [&](const EventView&) { ++published_; };
  for (std::size_t relay = 0; relay < relays_; ++relay) read_range(last_sent_, last, count);
  mark_sent_.run(last_sent_.value, last.value);
  last_sent_ = last;
}

std::uint64_t SqliteTable::publish_rest() {
  publishing_ = false;
  // A lost mark only repeats an event, so marks need no sync.
  set_durability(Durability::buffered);
  while (last_sent_ < last_) publish_batch();
  set_durability(durability_);
  return published_;
}

void SqliteTable::checkpoint() { connection_.execute("PRAGMA wal_checkpoint(TRUNCATE)"); }

std::uint64_t SqliteTable::verify() {
  sql::Statement integrity(connection_, "PRAGMA quick_check");
  integrity.query([&] { check(integrity.bytes(0) == "ok", "SQLite's file is damaged"); });
  return sql::Statement(connection_, "SELECT count(*) FROM events").select_number();
}

std::uint64_t SqliteTable::count_tags() {
  return sql::Statement(connection_, "SELECT count(*) FROM tags").select_number();
}

}  // namespace stela::bench
