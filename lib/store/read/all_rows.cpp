#include "store/read/all_rows.hpp"

#include "base/errors.hpp"
#include "store/engine.hpp"

namespace stela {
namespace {

Result<void> visit_rows(Cursor& cursor, std::string_view prefix, const NamedRowVisitor& visit) {
  for (cursor.seek(prefix); cursor.is_in(prefix); cursor.next()) {
    STELA_TRY(visit(RowName::of(cursor.key()), cursor.value()));
  }
  return cursor.status();
}

}  // namespace

Result<void> for_each_row_of_tables(const Store& store, std::string_view prefix,
                                    const NamedRowVisitor& visit) {
  return Engine::of(store).with_view([&](const View& view) {
    Cursor cursor = view.database.cursor(Family::tables, Access::sweep);
    return visit_rows(cursor, prefix, visit);
  });
}

Result<void> for_each_row_of_tenant(const Store& store, std::string_view tenant,
                                    const NamedRowVisitor& visit) {
  return Engine::of(store).with_view([&](const View& view) -> Result<void> {
    Cursor cursor = view.database.cursor(Family::tables, Access::sweep);
    for (cursor.seek({}); cursor.valid();) {
      const std::string table(RowName::of(cursor.key()).table);
      STELA_TRY(visit_rows(cursor, row_key(table, tenant, {}), visit));
      cursor.seek(table + '\1');
    }
    return cursor.status();
  });
}

}  // namespace stela
