#pragma once

#include <memory>

#include <rocksdb/db.h>
#include <rocksdb/version.h>

// All that differs between the releases of RocksDB, from 7.8 to 11.
namespace stela::releases {

/// Later releases fail to open if they cannot write their OPTIONS file.
inline constexpr bool can_omit_options_file = ROCKSDB_MAJOR < 10;

/// What `DB::Open` fills in. Pass it on to a `std::unique_ptr`.
#if ROCKSDB_MAJOR < 10
using Opened = rocksdb::DB*;
#else
using Opened = std::unique_ptr<rocksdb::DB>;
#endif

/// Undoes one `DisableFileDeletions`.
inline rocksdb::Status enable_file_deletions(rocksdb::DB& db) {
#if ROCKSDB_MAJOR < 9
  return db.EnableFileDeletions(/*force=*/false);
#else
  return db.EnableFileDeletions();
#endif
}

/// Sets the options that only some releases have.
inline void set_passing_options(auto& options) {
  if constexpr (can_omit_options_file) options.fail_if_options_file_error = false;
  // Erasure counts on a new manifest at `max_manifest_file_size`, which this would raise.
  if constexpr (requires { options.max_manifest_space_amp_pct; }) {
    options.max_manifest_space_amp_pct = 0;
  }
}

/// Otherwise a read of one stream ends at the first key of a table's index that seems to have
/// another prefix. But those keys are shortened, as between versions 255 and 256.
inline void distrust_index_prefixes(auto& read_options) {
  if constexpr (requires { read_options.auto_readahead_size; }) {
    read_options.auto_readahead_size = false;
  }
}

}  // namespace stela::releases
