#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <stela/base/result.hpp>
#include <stela/store/store.hpp>

namespace stela {

class Database;

/// Refuses appends while the disk is nearly full, so that flushes, merges and cursors still find
/// room.
class DiskGuard {
 public:
  DiskGuard(std::string folder, const StoreOptions& options, const Database& database);

  struct Space {
    std::uint64_t free_bytes = 0;
    /// What appends must leave free.
    std::uint64_t reserve_bytes = 0;
  };

  Result<Space> space() const;

  Result<void> admit(std::uint64_t commit_bytes) {
    if (commit_bytes >= allowance_) return measure(commit_bytes);
    allowance_ -= commit_bytes;
    return {};
  }

 private:
  Result<void> measure(std::uint64_t commit_bytes);

  std::string folder_;
  std::optional<std::uint64_t> reserve_;
  std::uint64_t memory_budget_;
  const Database& database_;
  std::uint64_t working_bytes_;
  /// At most this much has been appended since `working_bytes_` was measured.
  std::uint64_t admitted_ = 0;
  /// What may be appended before the disk is asked again.
  std::uint64_t allowance_ = 0;
};

Result<DiskGuard::Space> disk_space(const Store& store);

}  // namespace stela
