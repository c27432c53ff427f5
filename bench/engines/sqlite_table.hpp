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

  /// In one transaction.
  void write(Appends group);

  // For what is built on the table.
  const sql::Connection& connection() const { return connection_; }
  void transact(Visitor<> work);
  /// Only the unique index checks the version.
  Position insert(std::string_view stream, Version version, const Event& event, Time now);

  void load(const std::string& stream, Digest& digest);
  void scan(Digest& digest);

  void mark_all_unsent();
  /// From now on, writes also publish each full batch of rows. Sharing their transaction spares the
  /// relay the contest for the write lock, and syncs of its own.
  void publish_while_writing() { publishing_ = true; }
  /// Publishes what is left, and returns how many rows were published in all.
  std::uint64_t publish_rest();

  void checkpoint();
  /// Returns the number of rows.
  std::uint64_t verify();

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

  Position last_;
  /// The unique index would catch a stale version, but not one that is too high.
  std::unordered_map<std::string, Version> heads_;
  Random id_bits_;

  bool publishing_ = false;
  Position last_sent_;
  std::uint64_t published_ = 0;
};

}  // namespace stela::bench
