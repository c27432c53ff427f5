#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <stela/store/store.hpp>

// Backup, restore and repair. docs/backup.md is the manual.
namespace stela {

struct BackupInfo {
  /// 1, 2, 3 within its folder.
  std::uint64_t number = 0;
  std::string store_id{};
  std::uint32_t epoch = 0;
  /// It has every commit that was acknowledged before this.
  Time taken{};
  Position position{};
  std::uint64_t bytes = 0;
  /// The part of `bytes` that no earlier backup had.
  std::uint64_t copied_bytes = 0;
  /// Empty unless it cannot be restored. The fields above may then be unset, but for `number`.
  std::string damage{};
};

struct BackupOptions {
  /// Reads the files that it shares with earlier backups, and replaces those that are damaged.
  bool recheck = false;
  StageProgress progress{};
};

/// Adds a backup to `folder`, which is new, empty, or holds backups of this store and epoch. The
/// store must be open for writing, and stays in use. A failure leaves the folder's backups as they
/// were. It is `in_use` while another backup, check or restore has the folder.
Result<BackupInfo> back_up(const Store& store, const std::string& folder,
                           const BackupOptions& options = {});

/// The oldest first. It does not read their files.
Result<std::vector<BackupInfo>> list_backups(const std::string& folder);

/// Like `list_backups`, but reads every file, and sets `damage` where one fails its checksum.
Result<std::vector<BackupInfo>> check_backups(const std::string& folder,
                                              const StageProgress& progress = {});

struct Pruned {
  std::uint64_t backups = 0;
  std::uint64_t bytes = 0;
};

/// Deletes all but the newest `keep` backups, of which there must be at least one.
Result<Pruned> prune_backups(const std::string& folder, std::uint64_t keep);

struct RestoreOptions {
  /// Unset: the oldest that reaches the point below, or without a point the newest.
  std::optional<std::uint64_t> backup{};
  /// The last position to keep, which must end a commit.
  std::optional<Position> until_position{};
  /// Keeps the commits up to and including this commit time.
  std::optional<Time> until_commit_time{};
  StageProgress progress{};
};

struct Restored {
  BackupInfo backup{};
  StoreInfo store{};
  /// What was done about relays, projections and the like, for people.
  std::vector<std::string> notes{};
};

/// Makes a store at `path`, which must be missing or an empty folder. It has the backup's id and
/// the next epoch, and lacks all that the folder's newest backup knows to be erased. The store
/// appears whole or not at all.
Result<Restored> restore(const std::string& folder, const std::string& path,
                         const RestoreOptions& options = {});

/// Something that a repair could not recover.
struct Loss {
  enum class Kind {
    positions,  ///< Events from the position `first` to `last`.
    versions,   ///< Of those, the versions `first` to `last` of `stream`.
    rows,       ///< Rows from the key `from` to `to`; any row, if both are empty.
    other,
  };

  Kind kind = Kind::other;
  /// All of it, for people.
  std::string text{};
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::string tenant{};
  std::string stream{};
  /// Each is a table, a tenant and a key, with a slash between them and odd bytes as %XX.
  std::string from{};
  std::string to{};
};

struct RepairOptions {
  /// Repairs the store even if something is lost, and then raises its epoch.
  bool accept_loss = false;
  /// A new folder for the repaired store. Empty: it takes the damaged one's place.
  std::string into{};
  std::chrono::milliseconds lock_timeout{0};
  StageProgress progress{};
};

struct [[nodiscard]] Repaired {
  enum class Outcome {
    sound,     ///< There was no damage, and nothing has changed.
    repaired,  ///< With `losses`, if they were accepted.
    refused,   ///< There would be `losses`, so nothing has changed.
  };

  Outcome outcome = Outcome::sound;
  /// What is wrong with the files, and what was rebuilt, for people.
  std::vector<std::string> damage{};
  std::vector<std::string> notes{};
  std::vector<Loss> losses{};
  /// Once repaired: the new store, and the folder in which the damaged one is kept.
  StoreInfo store{};
  std::string original{};
};

/// Writes a new store from all that can be read of a closed one, even if that no longer opens.
Result<Repaired> repair(const std::string& path, const RepairOptions& options = {});

}  // namespace stela
