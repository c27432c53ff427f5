#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <stela/store/store.hpp>

// Work on the library's own tables.
namespace stela {

/// A table that belongs to no tenant, whatever the scope.
constexpr TableName global_table(std::string_view name) { return {name, ""}; }

/// A scan whose visitor returns a `Result<void>`.
Result<void> for_each_row(const Store& store, TableName table, KeyRange range, auto visit) {
  Result<void> outcome;
  const Result<void> scanned =
      store.scan(table, range, [&](std::string_view key, std::string_view row) {
        outcome = visit(key, row);
        return outcome.has_value();
      });
  return scanned ? outcome : scanned;
}

/// Commits and clears `commit` once it is as large as others should have to wait for.
Result<void> write_if_large(const Store& store, Commit& commit);

Result<std::vector<std::string>> keys_of(const Store& store, TableName table);

/// Erases every tenant's rows of each table whose name starts with `prefix`, and says whether it
/// has finished. It works in pieces, and asks `proceed` between them.
Result<bool> erase_tables(const Store& store, std::string_view prefix, Visitor<> proceed);

}  // namespace stela
