#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "store/files/mark.hpp"
#include "store/repair/entry.hpp"

namespace stela::salvage {

/// What can be read of RocksDB's list of table files.
struct Manifest {
  struct Table {
    Family family = Family::tables;
    std::uint64_t bytes = 0;
    /// All of its keys.
    Hole extent;
  };

  /// By number.
  std::map<std::uint64_t, Table> tables;
  /// Lower-numbered log files are in the tables.
  std::uint64_t first_log = 0;
  bool is_sound = false;

  static Manifest parse(std::string_view bytes);
  /// Up to the end of the last whole group of edits before any flaw.
  static std::size_t intact_bytes(std::string_view bytes);

  /// A log file is retired only once the manifest has its tables.
  bool is_cut_short(const Mark& mark) const { return first_log < mark.oldest_wal; }
};

std::string table_path(const std::string& folder, std::uint64_t number);

}  // namespace stela::salvage
