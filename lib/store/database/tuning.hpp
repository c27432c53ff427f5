#pragma once

#include <cstddef>
#include <vector>

#include <rocksdb/db.h>

#include "base/log.hpp"

namespace stela {

/// Past this size, RocksDB starts a new manifest.
inline constexpr std::size_t manifest_roll_bytes = 512 << 10;

class StreamMemtables;

struct Tuning {
  rocksdb::DBOptions options;
  std::shared_ptr<const StreamMemtables> stream_memtables;
  /// In the order of `Family`.
  std::vector<rocksdb::ColumnFamilyDescriptor> families;
};

/// RocksDB's settings. None is part of the storage format.
Tuning tune(std::size_t memory_budget);

/// Writing RocksDB's OPTIONS file, which nothing reads, is half the work of opening a small store.
/// Releases before 10 go on without it.
bool is_needless_options_file(std::string_view path);
/// The refusal to create it, which is not logged.
inline constexpr std::string_view no_options_file = "a store has no options file";

std::shared_ptr<rocksdb::Logger> forwarding_logger(LogLevel failure_level);

using OptionChanges = std::unordered_map<std::string, std::string>;

/// A fifth smaller and as quick to read, but ten times the work to write.
OptionChanges thorough_compression(const std::string& family);
OptionChanges usual_compression();

}  // namespace stela
