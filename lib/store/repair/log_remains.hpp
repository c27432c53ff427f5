#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <rocksdb/write_batch.h>

#include "store/files/mark.hpp"
#include "store/repair/entry.hpp"

namespace stela::salvage {

/// The writes in a store's log files. They are held in memory, as their writer held them.
class LogRemains {
 public:
  /// Of the files from `mark.oldest_wal` on. Unless `is_mark_known`, a cut may hide synced commits.
  Result<void> read(const std::string& folder, const Mark& mark, bool is_mark_known);

  /// By key, and the latest first.
  const std::vector<Entry>& entries(Family family) const {
    return entries_[static_cast<std::size_t>(family)];
  }
  /// Set if commits may be missing.
  const std::optional<std::string>& damage() const { return damage_; }

 private:
  class Collector;

  void add_batches(std::string_view bytes);

  std::deque<rocksdb::WriteBatch> batches_;
  std::array<std::vector<Entry>, family_count> entries_;
  std::optional<std::string> damage_;
};

}  // namespace stela::salvage
