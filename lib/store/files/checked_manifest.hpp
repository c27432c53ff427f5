#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <rocksdb/file_system.h>

#include <stela/base/result.hpp>

#include "store/files/mark.hpp"

namespace stela {

inline constexpr std::string_view current_name = "CURRENT";

/// The number in the name or path of a manifest; nothing for any other file.
std::optional<std::uint64_t> manifest_number(std::string_view path);

/// RocksDB's list of table files, as of one moment. Left to itself RocksDB refuses a manifest whose
/// unsynced end is torn, and accepts one that has lost synced edits.
class CheckedManifest {
 public:
  /// Reads the one that CURRENT names, and makes that much of it durable.
  static Result<CheckedManifest> read(const std::string& folder);

  /// Cuts it at the first flaw, which is damage up to `mark`. That was read before the manifest.
  Result<void> check(const Mark& mark);

  const std::string& path() const { return path_; }
  /// The size of each table file, by path. Known after `check`.
  const std::map<std::string, std::uint64_t>& tables() const { return tables_; }

  /// `bytes` is nothing if the table file is absent.
  Result<void> check_table(const std::string& path, std::optional<std::uint64_t> bytes) const;

  /// What RocksDB is to find in CURRENT or the manifest. Null for any other path.
  std::unique_ptr<rocksdb::FSSequentialFile> contents(const std::string& path) const;

 private:
  std::string folder_;
  std::string current_;
  std::string path_;
  std::string bytes_;
  std::map<std::string, std::uint64_t> tables_;
};

/// Reads these table files, to name the first that is not sound.
Result<void> check_table_contents(const std::map<std::string, std::uint64_t>& tables);

}  // namespace stela
