#include "store/tables.hpp"

#include "base/errors.hpp"
#include "store/read/all_rows.hpp"

namespace stela {

Result<void> write_if_large(const Store& store, Commit& commit) {
  constexpr std::size_t large_bytes = 16 << 10;
  if (commit.bytes() < large_bytes) return {};
  STELA_TRY(store.commit(commit, Durability::buffered));
  commit.clear();
  return {};
}

Result<std::vector<std::string>> keys_of(const Store& store, TableName table) {
  std::vector<std::string> keys;
  STELA_TRY(store.scan(table, {},
                       [&](std::string_view key, std::string_view) { keys.emplace_back(key); }));
  return keys;
}

Result<bool> erase_tables(const Store& store, std::string_view prefix, Visitor<> proceed) {
  Commit commit;
  bool is_stopped = false;
  const Result<void> scanned = for_each_row_of_tables(
      store, prefix, [&](const RowName& row, std::string_view) -> Result<void> {
        STELA_TRY(write_if_large(store, commit.erase({row.table, row.tenant}, row.key)));
        is_stopped = commit.empty() && !proceed();
        return is_stopped ? Error{ErrorCode::cancelled, "stopped"} : Result<void>();
      });
  if (is_stopped) return false;
  STELA_TRY(scanned);
  STELA_TRY(store.commit(commit, Durability::buffered));
  return true;
}

}  // namespace stela
