#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/backup/files.hpp"

namespace stela::backup {

/// A file of a backup. Backups that have the same one share it.
struct StoredFile {
  /// In the store.
  std::string name;
  /// Tells it from other files that have had this name.
  std::uint64_t stamp = 0;
  Digest digest;

  /// In the backups' folder.
  std::string stored_name() const;
};

/// What one backup consists of.
struct Catalog {
  BackupInfo info;
  /// RocksDB's list of the table files, as it was at the backup.
  StoredFile manifest;
  /// What the store had erased by the backup's end.
  StoredFile erasures;
  std::vector<StoredFile> tables;

  std::vector<StoredFile> files() const;

  std::string encode() const;
  static Result<Catalog> decode(std::string_view bytes, const std::string& path);
};

}  // namespace stela::backup
