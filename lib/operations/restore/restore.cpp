#include <algorithm>

#include <stela/store/backup.hpp>

#include "base/errors.hpp"
#include "base/time_text.hpp"
#include "operations/restore/removals.hpp"
#include "operations/restore/rewind.hpp"
#include "removal/erase.hpp"
#include "store/audit.hpp"
#include "store/backup/cut.hpp"
#include "store/backup/draft.hpp"
#include "store/backup/unpack.hpp"
#include "store/companion.hpp"
#include "store/engine.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

using backup::Catalog;
using backup::Draft;
using backup::Shelf;

bool reaches(const BackupInfo& backup, const RestoreOptions& options) {
  return backup.position >= options.until_position.value_or(0) &&
         backup.taken >= options.until_commit_time.value_or(Time::min());
}

Result<const Catalog*> choose(const Shelf& shelf, const RestoreOptions& options) {
  const std::vector<Catalog>& catalogs = shelf.catalogs();
  const bool has_point = options.until_position || options.until_commit_time;
  // The oldest has the least to undo.
  auto chosen = std::ranges::find_if(catalogs, [&](const Catalog& catalog) {
    const BackupInfo& info = catalog.info;
    return options.backup ? info.number == options.backup
                          : has_point && info.damage.empty() && reaches(info, options);
  });
  if (catalogs.empty() || (options.backup && chosen == catalogs.end())) {
    return make_error(ErrorCode::not_found, "{} has no backup{}", shelf.folder(),
                      options.backup ? fmt::format(" {}", *options.backup) : "");
  }
  if (chosen == catalogs.end()) --chosen;
  const BackupInfo& info = chosen->info;
  if (!info.damage.empty()) return Error{ErrorCode::damaged, info.damage};
  if (reaches(info, options)) return &*chosen;
  return make_error(
      ErrorCode::bad_input,
      "backup {} does not reach that point: it ends at position {}, and was taken at {}",
      info.number, info.position, TimeText(info.taken).view());
}

Result<std::string> newest_erasures(const Shelf& shelf) {
  const Catalog& newest = shelf.catalogs().back();
  Result<std::string> erasures = newest.info.damage.empty()
                                     ? shelf.read(newest.erasures)
                                     : Error{ErrorCode::damaged, newest.info.damage};
  if (erasures) return erasures;
  return make_error(
      erasures.error().code,
      "{}, so a restore could bring erased events back; to restore without what backup {} "
      "knew of erasures, move {} out of its folder",
      erasures.error().message, newest.info.number, shelf.catalog_path(newest.info.number));
}

Result<Store> open_whole(const std::string& folder, OpenMode mode) {
  return Tenancy::whole(STELA_TRY(open_bare(folder, {.mode = mode})));
}

/// Returns the last position that it has kept.
Result<Position> write_until_point(const Shelf& shelf, const Catalog& catalog, const Draft& draft,
                                   const RestoreOptions& options, rewind::Notes& notes) {
  const std::string source = STELA_TRY(draft.scratch("backup"));
  STELA_TRY(backup::unpack(shelf, catalog, source, backup::Tables::linked, options.progress));
  const Store whole = STELA_TRY(open_whole(source, OpenMode::read_only));
  const Result<Position> last = backup::find_cut(whole, options);
  if (!last) return located(fmt::format("backup {}", catalog.info.number), last.error());
  STELA_TRY(rewind::check_removals_after(whole, *last, options, shelf, catalog.info.number, notes));
  STELA_TRY(backup::write_cut(whole, *last, draft.store(), options.progress));

  const Store store = STELA_TRY(open_whole(draft.store(), OpenMode::existing));
  const rewind::RowEditor rows(store);
  STELA_TRY(rewind::ledgers(rows, notes));
  STELA_TRY(rewind::handlers(rows, notes));
  STELA_TRY(rewind::aggregates(rows));
  STELA_TRY(rewind::projections(rows, notes));
  STELA_TRY(rewind::streams(rows, whole));
  STELA_TRY(rows.finish());
  STELA_TRY(rewind::erasure_notices(store, whole));
  STELA_TRY(store.verify(options.progress));
  STELA_TRY(store.close());
  return *last;
}

Result<void> write_whole(const Shelf& shelf, const Catalog& catalog, const Draft& draft,
                         const RestoreOptions& options, rewind::Notes& notes) {
  STELA_TRY(
      backup::unpack(shelf, catalog, draft.store(), backup::Tables::copied, options.progress));
  if (!options.until_position) return {};
  // A removal takes no position, so one can lie between the backup's last event and its end.
  const Store whole = STELA_TRY(open_whole(draft.store(), OpenMode::read_only));
  STELA_TRY(rewind::check_removals_after(whole, catalog.info.position, options, shelf,
                                         catalog.info.number, notes));
  return whole.close();
}

/// Closes the store.
Result<StoreInfo> begin_epoch(const std::string& folder, const BackupInfo& backup, Position last,
                              std::string_view erasures, rewind::Notes& notes) {
  const Store store = STELA_TRY(open_whole(folder, OpenMode::existing));
  Identity identity = Engine::of(store).identity();
  ++identity.epoch;
  identity.forked_after = last;
  rewind::note_projections(STELA_TRY(removal::reapply_erasures(store, erasures)), notes);
  STELA_TRY(rewind::note_freed_ids(erasures, last, notes));
  Commit commit;
  audit(store, commit, "restore",
        fmt::format("backup {}, until position {}", backup.number, identity.forked_after));
  STELA_TRY(store.commit(commit));
  StoreInfo info = store.info();
  info.epoch = identity.epoch;
  info.forked_after = identity.forked_after;
  STELA_TRY(replace_identity(store, identity));
  return info;
}

}  // namespace

Result<Restored> restore(const std::string& folder, const std::string& path,
                         const RestoreOptions& options) {
  if (options.until_position && options.until_commit_time) {
    return make_error(ErrorCode::bad_input, "a restore stops at a position or at a time, not both");
  }
  const Shelf shelf = STELA_TRY(Shelf::open(folder, Shelf::Use::read));
  const std::string target = STELA_TRY(backup::real_path(path));
  if (backup::is_within(target, shelf.folder())) {
    return make_error(ErrorCode::bad_input,
                      "{} is inside the backups' folder; choose one outside it", path);
  }
  STELA_TRY(backup::check_vacant(target));
  const Catalog& catalog = *STELA_TRY(choose(shelf, options));
  const std::string erasures = STELA_TRY(newest_erasures(shelf));

  const Draft draft = STELA_TRY(Draft::begin(target));
  Restored restored{.backup = catalog.info};
  Position last = catalog.info.position;
  if (options.until_commit_time || options.until_position.value_or(last) < last) {
    last = STELA_TRY(write_until_point(shelf, catalog, draft, options, restored.notes));
  } else {
    STELA_TRY(write_whole(shelf, catalog, draft, options, restored.notes));
  }
  restored.store =
      STELA_TRY(begin_epoch(draft.store(), catalog.info, last, erasures, restored.notes));
  if (restored.store.position > restored.store.forked_after) {
    restored.notes.emplace_back(
        "Events that were erased later are erased here too, and the notices of that follow the "
        "restored events.");
  }
  STELA_TRY(draft.publish());
  return restored;
}

}  // namespace stela
