#pragma once

#include <stela/removal/removal.hpp>
#include <stela/store/backup.hpp>

#include "operations/restore/rewind.hpp"
#include "store/backup/shelf.hpp"

// A restore undoes no removal and no erasure. These say what follows from that.
namespace stela::rewind {

/// Refuses a point before a `delete` or `truncate`, since that may be the very thing to undo,
/// unless the backup was asked for by number. `whole` is the backup, opened for reading.
Result<void> check_removals_after(const Store& whole, Position last, const RestoreOptions& options,
                                  const backup::Shelf& shelf, std::uint64_t backup, Notes& notes);

/// Names the projections that erasures have emptied, or have had to leave as they were.
void note_projections(const Erased& erased, Notes& notes);

/// Names each of the `exported` erasures that may have taken events past `last`.
Result<void> note_freed_ids(std::string_view exported, Position last, Notes& notes);

}  // namespace stela::rewind
