#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <stela/store/backup.hpp>

#include "store/repair/log_remains.hpp"
#include "store/repair/table_file.hpp"

namespace stela::salvage {

/// All that can be read in a store's folder, without RocksDB and without changing a file.
class Remains {
 public:
  /// A key's latest value.
  struct Found {
    std::string_view key;
    std::string_view value;
    /// A later value, or its deletion, may be in a hole.
    bool is_doubtful = false;
  };

  Result<void> read(const std::string& folder, const StageProgress& progress);

  /// Visits the keys that were not deleted, in their order.
  Result<void> scan(Family family, const std::function<Result<void>(const Found&)>& visit) const;

  const std::vector<Hole>& holes(Family family) const {
    return holes_[static_cast<std::size_t>(family)];
  }
  /// Whole commits may be missing.
  bool has_broken_log() const { return log_.damage().has_value(); }
  /// Otherwise nothing tells whether a whole file is missing.
  bool has_manifest() const { return manifest_.is_sound; }
  /// Otherwise nothing tells whether a whole log file is missing.
  bool has_mark() const { return has_mark_; }
  /// 0 if the mark is lost.
  Position synced_position() const { return mark_.synced.position; }
  /// What is wrong with the files, for people.
  const std::vector<std::string>& damage() const { return damage_; }

 private:
  /// Nothing if the file is missing or the disk cannot read it, which is noted as damage.
  Result<std::optional<std::string>> read_if_sound(const std::string& path);
  Result<void> read_mark(const std::string& folder);
  Result<void> read_manifest(const std::string& folder, const std::vector<std::string>& names);
  Result<void> read_tables(const std::string& folder, const std::vector<std::string>& names,
                           const StageProgress& progress);
  void add_hole(Family family, const Hole& hole);

  Mark mark_;
  bool has_mark_ = false;
  Manifest manifest_;
  LogRemains log_;
  std::vector<TableFile> tables_;
  std::array<std::vector<Hole>, family_count> holes_;
  std::vector<std::string> damage_;
};

}  // namespace stela::salvage
