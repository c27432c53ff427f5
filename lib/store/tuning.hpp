#pragma once

#include <cstddef>
#include <vector>

#include <rocksdb/db.h>

namespace stela {

struct Tuning {
  rocksdb::DBOptions options;
  /// In the order of `Family`.
  std::vector<rocksdb::ColumnFamilyDescriptor> families;
};

/// RocksDB's settings. None is part of the storage format.
Tuning tune(std::size_t memory_budget);

}  // namespace stela
