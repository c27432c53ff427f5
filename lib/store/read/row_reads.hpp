#pragma once

#include <string_view>

#include <stela/store/read.hpp>

#include "store/database/database.hpp"

namespace stela {

/// Visits one tenant's rows through a cursor on `tables`.
inline Result<void> scan_rows(Cursor& cursor, std::string_view table, std::string_view tenant,
                              KeyRange range, RowVisitor visit) {
  const std::string prefix = row_key(table, tenant, range.prefix);
  const std::size_t key_start = prefix.size() - range.prefix.size();
  cursor.seek(std::max(prefix, row_key(table, tenant, range.from)));
  while (cursor.is_in(prefix) && visit(cursor.key().substr(key_start), cursor.value())) {
    cursor.next();
  }
  return cursor.status();
}

}  // namespace stela
