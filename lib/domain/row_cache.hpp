#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/node_hash_map.h>

#include <stela/domain/table.hpp>
#include <stela/store/store.hpp>

#include "domain/row_keys.hpp"

namespace stela::domain {

/// The store's rows as one writer sees them: what it has read stays as it was, and what it has
/// written lies on top. Each table that it is given names its tenant.
class RowCache {
 public:
  /// With `conditions`, all that it reads from the store is expected there.
  explicit RowCache(Store store, Commit* conditions = nullptr)
      : store_(std::move(store)), conditions_(conditions) {}

  Result<std::optional<std::string>> get(TableName table, std::string_view key);
  Result<void> scan(TableName table, KeyRange range, RowVisitor visit);
  /// With nothing, erases the row.
  Result<void> set(TableName table, std::string_view key, std::optional<std::string_view> value);
  /// See `Rows::rewrite`. It looks the row up once.
  Result<void> rewrite(TableName table, std::string_view key, Rows::Change change);

  /// Settles the writes since the last of these calls, or takes them back.
  void keep();
  void revert();

  /// Adds each changed row to `commit`, each table's in key order, and calls `added` after it.
  void take_changes(Commit& commit, Visitor<> added);
  void take_changes(Commit& commit) {
    take_changes(commit, [] {});
  }

  std::size_t changed_rows() const { return changed_.size(); }
  /// Near enough the memory that it takes, and at least what its changes take in a commit.
  std::size_t bytes() const { return bytes_ + tables_.bytes(); }
  void clear();

 private:
  struct Row {
    std::optional<std::string> value;
    bool changed = false;
  };
  using Map = absl::node_hash_map<RowKey, Row>;
  using Entry = Map::value_type;

  struct Undo {
    Entry* entry;
    /// Nothing if the entry was new.
    std::optional<Row> before;
  };

  class Merge;

  RowKey key_of(TableName table, std::string_view key) { return {tables_.number_of(table), key}; }
  std::size_t bytes_of(const Entry& entry) const;
  Result<Entry*> fetch(TableName table, std::string_view key);
  void replace(Entry& entry, std::optional<std::string>&& value, bool is_new);
  Entry& add(const RowKey& key, std::optional<std::string> value);

  Store store_;
  Commit* conditions_;
  TableNumbers tables_;
  Map rows_;
  /// Kept from the first scan on.
  std::optional<std::map<std::string_view, const Row*>> ordered_;
  std::vector<Entry*> changed_;
  std::vector<Undo> undo_;
  std::size_t bytes_ = 0;
};

}  // namespace stela::domain
