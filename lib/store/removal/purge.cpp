#include <filesystem>
#include <thread>

#include <absl/cleanup/cleanup.h>

#include "base/errors.hpp"
#include "store/commit/amendment.hpp"
#include "store/commit/batch_builder.hpp"
#include "store/companion.hpp"
#include "store/database/tuning.hpp"
#include "store/engine.hpp"
#include "store/files/writer_files.hpp"
#include "store/removal/removed.hpp"
#include "store/removal/rewrite.hpp"

// What is overwritten or deleted lingers in table files, in reused log files, and as the bounds of
// table files in the manifest.
namespace stela {
namespace {

Result<void> set_row(const Store& store, std::string_view key,
                     std::optional<std::string_view> value) {
  const auto make = [&](const View&, BatchBuilder& batch, StreamHeads&) -> Result<void> {
    batch.set(Family::tables, key, value);
    return {};
  };
  return amend(store, {make}, {}, Durability::buffered);
}

constexpr std::string_view unused_key = "\xFF";

/// A flush starts a new log, and adds to the manifest, only if something has been written.
Result<void> flush_deletion(const Store& store, const Database& database, std::string_view key) {
  STELA_TRY(set_row(store, key, std::nullopt));
  return database.flush();
}

Result<void> compact(const Store& store, const Database& database) {
  const std::uint64_t reclaimed = STELA_TRY(Removed::read(database)).unreclaimed_bytes;
  STELA_TRY(database.compact(Database::Compression::usual));
  if (reclaimed == 0) return {};
  const std::lock_guard lock(Engine::of(store).rewrite_mutex());
  Removed removed = STELA_TRY(Removed::read(database));
  removed.unreclaimed_bytes -= std::min(reclaimed, removed.unreclaimed_bytes);
  return set_row(store, Removed::key(), removed.encode());
}

/// RocksDB has no call for this. But it records each file's last key, so deleting a long one that
/// follows all others fills the manifest.
Result<void> start_new_manifest(const Store& store, const Database& database) {
  const std::string filler(manifest_roll_bytes, '\xFF');
  STELA_TRY(flush_deletion(store, database, filler));
  STELA_TRY(database.compact_row(filler));
  return flush_deletion(store, database, unused_key);  // for a manifest without the filler
}

Result<std::set<std::string>> data_files(const std::string& folder, std::uint64_t first_clean_log) {
  std::set<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(".sst") || name.ends_with(".spare") || name.starts_with("MANIFEST-") ||
        wal_number(name).value_or(first_clean_log) < first_clean_log) {
      names.insert(name);
    }
  }
  if (!error) return names;
  return make_error(ErrorCode::io, "cannot list {}: {}", folder, error.message());
}

Result<void> await_deletions(const Database& database, WriterFiles& files,
                             const std::string& folder, std::uint64_t first_clean_log,
                             const std::function<Result<void>()>& keep_waiting) {
  std::set<std::string> old = STELA_TRY(data_files(folder, first_clean_log));
  std::ignore = files.take_deletion_failure();
  while (true) {
    STELA_TRY(files.drop_spares());
    STELA_TRY(database.delete_unused_files());
    const std::set<std::string> present = STELA_TRY(data_files(folder, first_clean_log));
    const std::set<std::string> live = STELA_TRY(database.live_file_names());
    std::erase_if(old,
                  [&](const auto& name) { return live.contains(name) || !present.contains(name); });
    if (old.empty()) return sync_folder(*rocksdb::FileSystem::Default(), folder);
    STELA_TRY(files.take_deletion_failure());
    STELA_TRY(keep_waiting());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

Result<void> reclaim_disk(const Store& store) {
  return Engine::of(store).with_view([&](const View& view) -> Result<void> {
    // So the work of rewriting stays in proportion to what was removed.
    constexpr std::uint64_t store_per_removed_byte = 8;
    const std::uint64_t removed = STELA_TRY(Removed::read(view.database)).unreclaimed_bytes;
    const bool is_needed = removed > 0 && !check_disk(store);
    if (!is_needed && removed * store_per_removed_byte <= view.database.table_file_bytes()) {
      return {};
    }
    return compact(store, view.database);
  });
}

Result<void> purge_files(const Store& store, const std::function<Result<void>()>& keep_waiting) {
  Engine& engine = Engine::of(store);
  return engine.with_view([&](const View& view) -> Result<void> {
    WriterFiles& files = engine.writer()->files();
    const absl::Cleanup reuse_again = [&] { files.keep_spares(); };
    STELA_TRY(files.drop_spares());
    STELA_TRY(flush_deletion(store, view.database, unused_key));
    const std::uint64_t first_clean_log = files.log_number();
    STELA_TRY(compact(store, view.database));
    STELA_TRY(start_new_manifest(store, view.database));
    return await_deletions(view.database, files, engine.folder(), first_clean_log, keep_waiting);
  });
}

}  // namespace stela
