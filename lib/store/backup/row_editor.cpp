#include "store/backup/row_editor.hpp"

#include <rocksdb/db.h>

#include "base/errors.hpp"
#include "store/engine.hpp"

namespace stela::backup {

Result<void> RowEditor::scan(std::string_view table, const Visit& visit) const {
  return for_each_row_of_tables(store_, ended(table), visit);
}

Result<void> RowEditor::erase_tables(std::string_view prefix) const {
  return for_each_row_of_tables(store_, prefix,
                                [&](const RowName& name, std::string_view) { return erase(name); });
}

Result<void> RowEditor::set(const RowName& name, std::optional<std::string_view> row) const {
  return Engine::of(store_).with_view([&](const View& view) {
    const std::string key = row_key(name.table, name.tenant, name.key);
    rocksdb::WriteBatch batch;
    row ? view.database.put(batch, Family::tables, key, *row)
        : view.database.erase(batch, Family::tables, key);
    return view.database.write(batch, Logging::none);
  });
}

Result<void> RowEditor::finish() const {
  return Engine::of(store_).with_view([](const View& view) -> Result<void> {
    STELA_TRY(view.database.flush());
    rocksdb::CompactRangeOptions options;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    return checked(view.database.rocks().CompactRange(options, nullptr, nullptr));
  });
}

}  // namespace stela::backup
