#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include <stela/store/commit.hpp>

#include "data/digest.hpp"
#include "data/random.hpp"
#include "engines/group_commit.hpp"
#include "engines/sql.hpp"

namespace stela::bench {

/// An event store with an outbox, as one SQLite table. For one thread at a time.
class SqliteTable {
 public:
  SqliteTable(const Path& file, Durability durability);

  /// Makes chosen ids unique, and from now on keeps the tags of appends, if `events` have them.
  void index(const EventShape& events);
  /// In one transaction.
  void write(Appends group);

  // For what is built on the table.
  const sql::Connection& connection() const { return connection_; }
  void transact(Visitor<> work);
  /// Only the unique index checks the version.
  Position insert(std::string_view stream, Version version, const Event& event, Time now);
  void insert_tag(std::string_view tag, Position position) { insert_tag_.run(tag, position.value); }

  void load(const std::string& stream, Digest& digest);
  void load_last(const std::string& stream, Digest& digest);
  void scan(Digest& digest);

  void mark_all_unsent();
  /// From now on, writes also publish each full batch of rows. Sharing their transaction spares the
  /// relay the contest for the write lock, and syncs of its own. Each of several relays reads the
  /// rows, but they keep in step and share the mark.
  void publish_while_writing(std::size_t relays);
  /// Publishes what is left, and returns how many rows were published in all.
  std::uint64_t publish_rest();

  void checkpoint();
  /// Returns the number of rows.
  std::uint64_t verify();
  std::uint64_t count_tags();

 private:
  void set_durability(Durability durability);
  void insert(const Append& append, Time now);
  Version& head_of(const std::string& stream);
  template <class Visit>
  void read_range(Position after, Position last, Visit& visit);
  void publish_batch();

  Durability durability_;
  sql::Connection connection_;
  sql::Statement begin_, commit_, insert_, select_head_, select_stream_, select_range_, mark_sent_;
  sql::Statement insert_tag_, select_last_;

  Position last_;
  /// The unique index would catch a stale version, but not one that is too high.
  std::unordered_map<std::string, Version> heads_;
  Random id_bits_;
  bool keeps_tags_ = false;

  bool publishing_ = false;
  std::size_t relays_ = 1;
  Position last_sent_;
  std::uint64_t published_ = 0;
};

}  // namespace stela::bench
