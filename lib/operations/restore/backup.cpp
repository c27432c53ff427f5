#include <stela/store/backup.hpp>

#include "base/errors.hpp"
#include "operations/restore/removals.hpp"
#include "operations/restore/rewind.hpp"
#include "removal/erase.hpp"
#include "store/backup/take.hpp"
#include "store/repair/salvage.hpp"
#include "store/tenancy.hpp"

// The store's own backup and repair, completed with what only the parts above it know.
namespace stela {

Result<BackupInfo> back_up(const Store& store, const std::string& folder,
                           const BackupOptions& options) {
  return backup::take(store, folder, options,
                      [&] { return removal::export_erasures(Tenancy::whole(store)); });
}

Result<Repaired> repair(const std::string& path, const RepairOptions& options) {
  const auto mend = [](const Store& store, const salvage::Aftermath& aftermath,
                       rewind::Notes& notes) -> Result<void> {
    const rewind::RowEditor rows(store);
    if (aftermath.lost_events) {
      STELA_TRY(rewind::ledgers(rows, notes));
      STELA_TRY(rewind::handlers(rows, notes));
      STELA_TRY(rewind::aggregates(rows));
      STELA_TRY(rewind::projections(rows, notes));
    }
    if (aftermath.lost_lanes) STELA_TRY(rewind::ledgers_to_origin(rows, notes));
    STELA_TRY(rows.finish());
    // One that was cut short can have left an event's old form as the only one.
    STELA_TRY(removal::restart_unfinished(store));
    const Erased erased =
        STELA_TRY(removal::finish_erasures(Tenancy::whole(store), removal::Reach::files));
    rewind::note_projections(erased, notes);
    return {};
  };
  return salvage::salvage_store(path, options, mend);
}

}  // namespace stela
