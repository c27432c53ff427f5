#pragma once

#include <string>

#include <stela/store/backup.hpp>

// Restoring to a point before a backup's end. `whole` is the backup, opened for reading.
namespace stela::backup {

/// The last position to keep. It fails unless that ends a commit, and all later work can be undone.
Result<Position> find_cut(const Store& whole, const RestoreOptions& options);

/// `Time::min()` for position 0.
Result<Time> commit_time_at(const Store& whole, Position position);

/// Writes a store with the events up to `last` into an empty folder. Its rows are those of `whole`.
Result<void> write_cut(const Store& whole, Position last, const std::string& folder,
                       const StageProgress& progress);

}  // namespace stela::backup
