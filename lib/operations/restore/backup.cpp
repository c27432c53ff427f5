#include <stela/backup.hpp>

#include "base/errors.hpp"
#include "operations/restore/rewind.hpp"
#include "store/backup/take.hpp"
#include "store/repair/salvage.hpp"
#include "store/tenancy.hpp"

// The store's own backup and repair, completed with what only the parts above it know.
namespace stela {

Result<BackupInfo> back_up(const Store& store, const std::string& folder,
                           const BackupOptions& options) {
  return backup::take(store, folder, options, [] { return Result<std::string>(std::string()); });
}

Result<Repaired> repair(const std::string& path, const RepairOptions& options) {
  const auto mend = [](const Store& store, const salvage::Aftermath& aftermath,
                       rewind::Notes& notes) -> Result<void> {
    const rewind::RowEditor rows(store);
    if (aftermath.lost_events) {
      STELA_TRY(rewind::ledgers(rows, notes));
      STELA_TRY(rewind::aggregates(rows));
    }
    if (aftermath.lost_lanes) STELA_TRY(rewind::ledgers_to_origin(rows, notes));
    return rows.finish();
  };
  return salvage::salvage_store(path, options, mend);
}

}  // namespace stela
