#pragma once

#include <cstdint>
#include <string>

#include <absl/container/node_hash_map.h>

#include "bank/bank.hpp"
#include "engines/sqlite_table.hpp"

namespace stela::bench {

/// Accounts in the SQLite event table, with a cache, snapshots, tags and a table of balances. For
/// one thread at a time.
class SqliteAccounts {
 public:
  SqliteAccounts(const Path& file, BankOptions options);

  /// Reads, decides and appends for the whole group in one transaction, so nothing can conflict.
  void serve(Appends requests);

  Account load(StreamNumber account);
  Account read_tag(StreamNumber account);
  void scan(EventVisitor visit);

  void rebuild_balances();
  Account balance(StreamNumber account);

  std::uint64_t verify() { return events_.verify(); }

 private:
  struct Folded {
    Account account;
    std::uint64_t snapshot_entries = 0;
  };

  void serve(const Append& request, Time now);
  void execute(StreamNumber account, Book<std::string_view> command, Time now);
  void insert(StreamNumber account, Version expected, EventSpan events, Time now);
  /// Valid until the next call.
  Folded& current(const std::string& stream);
  void snapshot_if_due(const std::string& stream, Folded& folded);

  BankOptions options_;
  SqliteTable events_;
  const sql::Connection& connection_;
  sql::Statement select_tail_, select_tagged_, select_all_;
  sql::Statement select_snapshot_, put_snapshot_;
  absl::node_hash_map<std::string, Folded> cache_;
};

}  // namespace stela::bench
