#pragma once

#include <string_view>

#include <stela/store/read.hpp>

#include "store/database/database.hpp"

namespace stela {

/// One tenant's rows in a range, as they were when this was made.
class RowScan {
 public:
  RowScan(const Database& database, std::string_view table, std::string_view tenant, KeyRange range)
      : prefix_(row_key(table, tenant, range.prefix)),
        key_start_(prefix_.size() - range.prefix.size()),
        cursor_(database.cursor_within(Family::tables, prefix_)) {
    cursor_.seek(std::max(prefix_, row_key(table, tenant, range.from)));
  }

  Result<void> visit_all(RowVisitor visit) {
    while (cursor_.is_in(prefix_) && visit(cursor_.key().substr(key_start_), cursor_.value())) {
      cursor_.next();
    }
    return cursor_.status();
  }

 private:
  std::string prefix_;
  std::size_t key_start_;
  Cursor cursor_;
};

}  // namespace stela
