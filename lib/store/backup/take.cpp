#include "store/backup/take.hpp"

#include <atomic>
#include <map>

#include "base/errors.hpp"
#include "store/backup/live_files.hpp"
#include "store/backup/shelf.hpp"
#include "store/companion.hpp"
#include "store/engine.hpp"
#include "store/files/folder.hpp"
#include "store/format/checksum.hpp"
#include "store/tenancy.hpp"

namespace stela::backup {
namespace {

/// Hears that the store is closing.
class Watch final : public Companion {
 public:
  void on_commit() override {}
  void request_stop() override { closing = true; }
  void await_stop(Deadline /*deadline*/) override {}

  std::atomic<bool> closing = false;
};

Result<void> check_owner(const Shelf& shelf, const StoreInfo& store, Position captured) {
  for (const BackupInfo& held : shelf.list()) {
    if (!held.damage.empty()) continue;
    if (held.store_id != store.id) {
      return make_error(ErrorCode::bad_input,
                        "{} holds backups of the store {}, and this is {}; choose another folder",
                        shelf.folder(), held.store_id, store.id);
    }
    if (held.epoch != store.epoch) {
      return make_error(ErrorCode::bad_input,
                        "{} holds backups of epoch {}, and the store is in epoch {}, whose history "
                        "may differ; choose another folder",
                        shelf.folder(), held.epoch, store.epoch);
    }
    if (held.position > captured) {
      return make_error(ErrorCode::bad_input,
                        "backup {} in {} reaches position {} and the store only {}, so this is an "
                        "older copy of it; choose another folder",
                        held.number, shelf.folder(), held.position, captured);
    }
  }
  return {};
}

/// Brings one backup's files onto the shelf.
class Copier {
 public:
  Copier(const Shelf& shelf, std::string store_folder, std::string workplace, bool recheck)
      : shelf_(shelf),
        store_folder_(std::move(store_folder)),
        workplace_(std::move(workplace)),
        recheck_(recheck) {
    for (const Catalog& catalog : shelf.catalogs()) {
      for (const StoredFile& file : catalog.tables) held_[file.stored_name()] = file.digest;
    }
  }

  std::uint64_t copied_bytes() const { return copied_bytes_; }

  Result<StoredFile> add_table(const LiveFiles::Table& table, Meter& meter) {
    // A table file never changes, and its end has the random id of the run that wrote it.
    constexpr std::uint64_t stamped_bytes = 8 << 10;
    const std::string source = path_in(store_folder_, table.name);
    const std::uint64_t stamp_at = table.bytes - std::min(table.bytes, stamped_bytes);
    StoredFile file{
        table.name, checksum(STELA_TRY(read_at(table.file, source, stamp_at, stamped_bytes))), {}};
    if (const auto held = held_.find(file.stored_name()); held != held_.end()) {
      file.digest = held->second;
      if (STELA_TRY(is_in_place(file, meter))) return file;
    }
    const std::string draft = path_in(workplace_, table.name);
    file.digest = STELA_TRY(copy_file(table.file, source, draft, private_file, meter));
    if (file.digest.bytes != table.bytes) {
      return make_error(ErrorCode::damaged, "{} has {} bytes, and was written with {}", source,
                        file.digest.bytes, table.bytes);
    }
    STELA_TRY(blame(source, check_table_file(draft)));
    return keep(draft, std::move(file));
  }

  /// A running store never reads its manifest, so it would not notice damage there.
  Result<StoredFile> add_manifest(const std::string& name, std::string_view bytes) {
    STELA_TRY(write_file(path_in(workplace_, "CURRENT"), name + '\n', private_file));
    return add_bytes(name, bytes, [&] {
      return blame(path_in(store_folder_, name), check_manifest(workplace_));
    });
  }

  Result<StoredFile> add_bytes(const std::string& name, std::string_view bytes,
                               const std::function<Result<void>()>& check = {}) {
    const std::uint64_t hash = checksum(bytes);
    StoredFile file{name, hash, {bytes.size(), hash}};
    if (shelf_.read(file)) return file;
    const std::string draft = path_in(workplace_, name);
    STELA_TRY(write_file(draft, bytes, private_file));
    if (check) STELA_TRY(check());
    return keep(draft, std::move(file));
  }

 private:
  static Result<void> blame(const std::string& source, const Result<void>& checked) {
    return checked ? checked : located("the copy of " + source + " is not sound", checked.error());
  }

  Result<bool> is_in_place(const StoredFile& file, Meter& meter) const {
    if (size_of(shelf_.path_of(file)) != file.digest.bytes) return false;
    const Result<void> checked =
        recheck_ ? shelf_.check(file, meter) : meter.advance(file.digest.bytes);
    if (!checked && checked.error().code != ErrorCode::damaged) return checked.error();
    return checked.has_value();
  }

  Result<StoredFile> keep(const std::string& draft, StoredFile file) {
    STELA_TRY(rename_file(draft, shelf_.path_of(file)));
    copied_bytes_ += file.digest.bytes;
    return file;
  }

  const Shelf& shelf_;
  std::string store_folder_;
  std::string workplace_;
  bool recheck_;
  std::map<std::string, Digest> held_;
  std::uint64_t copied_bytes_ = 0;
};

Result<Catalog> copy_store(const Store& store, const Database& database, const Shelf& shelf,
                           const BackupOptions& options,
                           const std::function<Result<std::string>()>& erasures) {
  const StoreInfo info = store.info();
  Catalog catalog;
  catalog.info = {.store_id = info.id, .epoch = info.epoch, .taken = clock_of(store)};
  LiveFiles live(database, folder_of(store));
  STELA_TRY(live.capture());
  catalog.info.position = live.position();
  STELA_TRY(check_owner(shelf, info, live.position()));
  STELA_TRY(shelf.sweep());  // what a killed backup has left

  std::uint64_t bytes = 0;
  for (const LiveFiles::Table& table : live.tables()) bytes += table.bytes;
  Meter meter(options.progress, "copying", bytes);
  Copier copier(shelf, folder_of(store), STELA_TRY(shelf.make_workplace()), options.recheck);
  while (!live.tables().empty()) {
    catalog.tables.push_back(STELA_TRY(copier.add_table(STELA_TRY(live.take()), meter)));
  }
  catalog.manifest = STELA_TRY(copier.add_manifest(live.manifest_name(), live.manifest()));
  catalog.erasures = STELA_TRY(copier.add_bytes("erasures", STELA_TRY(erasures())));
  catalog.info.copied_bytes = copier.copied_bytes();
  return catalog;
}

}  // namespace

Result<BackupInfo> take(const Store& store, const std::string& folder, const BackupOptions& options,
                        const std::function<Result<std::string>()>& erasures) {
  if (Tenancy::bound(store)) {
    return make_error(ErrorCode::bad_input, "a backup is of the whole store, and not of a tenant");
  }
  Engine& engine = Engine::of(store);
  if (engine.writer() == nullptr) {
    return make_error(ErrorCode::read_only, "only the store's writer can back it up");
  }
  if (is_within(STELA_TRY(real_path(folder)), STELA_TRY(real_path(engine.folder())))) {
    return make_error(ErrorCode::bad_input, "{} is inside the store; choose a folder outside it",
                      folder);
  }
  const auto watch = std::make_shared<Watch>();
  if (STELA_TRY(find_or_attach(store, "backup", watch)) != watch) {
    return make_error(ErrorCode::in_use, "another backup of the store is under way");
  }
  const absl::Cleanup leave = [&] { detach(store, "backup"); };
  BackupOptions watched = options;
  watched.progress = [&](std::string_view stage, double fraction) {
    return options.progress(stage, fraction) && !watch->closing;
  };

  Shelf shelf = STELA_TRY(Shelf::open(folder, Shelf::Use::create));
  const absl::Cleanup tidy = [&] { std::ignore = shelf.sweep(); };
  Result<Catalog> catalog = engine.with_view(
      [&](const View& view) { return copy_store(store, view.database, shelf, watched, erasures); });
  if (!catalog) return watch->closing ? closed_error() : std::move(catalog).error();
  return shelf.add(*std::move(catalog));
}

}  // namespace stela::backup
