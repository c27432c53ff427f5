#include <map>

#include <stela/store/backup.hpp>

#include "base/errors.hpp"
#include "store/backup/shelf.hpp"

namespace stela {

using backup::Catalog;
using backup::Shelf;
using backup::StoredFile;

Result<std::vector<BackupInfo>> list_backups(const std::string& folder) {
  return STELA_TRY(Shelf::open(folder, Shelf::Use::list)).list();
}

Result<std::vector<BackupInfo>> check_backups(const std::string& folder,
                                              const StageProgress& progress) {
  const Shelf shelf = STELA_TRY(Shelf::open(folder, Shelf::Use::read));
  const auto files_of = [](const Catalog& catalog) {
    return catalog.info.damage.empty() ? catalog.files() : std::vector<StoredFile>();
  };
  std::map<std::string, StoredFile> distinct;
  std::uint64_t bytes = 0;
  for (const Catalog& catalog : shelf.catalogs()) {
    for (const StoredFile& file : files_of(catalog)) {
      if (distinct.emplace(file.stored_name(), file).second) bytes += file.digest.bytes;
    }
  }

  backup::Meter meter(progress, "checking", bytes);
  std::map<std::string, std::string> damage;
  for (const auto& [name, file] : distinct) {
    const Result<void> checked = shelf.check(file, meter);
    if (!checked && checked.error().code != ErrorCode::damaged) return checked.error();
    if (!checked) damage[name] = checked.error().message;
  }

  std::vector<BackupInfo> backups;
  for (const Catalog& catalog : shelf.catalogs()) {
    BackupInfo& info = backups.emplace_back(catalog.info);
    for (const StoredFile& file : files_of(catalog)) {
      const auto found = damage.find(file.stored_name());
      if (found != damage.end()) info.damage += (info.damage.empty() ? "" : "; ") + found->second;
    }
  }
  return backups;
}

Result<Pruned> prune_backups(const std::string& folder, std::uint64_t keep) {
  if (keep == 0) {
    return make_error(ErrorCode::bad_input,
                      "at least one backup must be kept; to have none, delete the folder");
  }
  Shelf shelf = STELA_TRY(Shelf::open(folder, Shelf::Use::change));
  const std::vector<Catalog>& catalogs = shelf.catalogs();
  Pruned pruned{.backups = catalogs.size() - std::min<std::uint64_t>(keep, catalogs.size())};
  // Sound backups are not given up for ones that plainly cannot be restored.
  const auto check_present = [&](const Catalog& kept) -> Result<void> {
    if (!kept.info.damage.empty()) return Error{ErrorCode::damaged, kept.info.damage};
    for (const StoredFile& file : kept.files()) {
      const std::uint64_t size = backup::size_of(shelf.path_of(file)).value_or(0);
      STELA_TRY(shelf.check_digest(file, {size, file.digest.hash}));
    }
    return {};
  };
  for (const Catalog& kept : std::span(catalogs).subspan(pruned.backups)) {
    if (auto present = check_present(kept); !present) {
      return located(fmt::format("nothing was pruned, as backup {} is damaged", kept.info.number),
                     std::move(present).error());
    }
  }
  while (catalogs.size() > keep) STELA_TRY(shelf.drop_oldest());
  pruned.bytes = STELA_TRY(shelf.sweep());
  return pruned;
}

}  // namespace stela
