#pragma once

#include <string>
#include <vector>

#include "store/backup/row_editor.hpp"

// Brings Stela's own tables into line with a history that has become shorter than they know it.
// Each step adds to the notes what an operator must know.
namespace stela::rewind {

using backup::RowEditor;
using Notes = std::vector<std::string>;

/// Relays and subscriptions: no cursor, lane or record reaches past the store's events.
Result<void> ledgers(const RowEditor& rows, Notes& notes);
/// Has subscriptions and inboxes handle again each event whose work was committed after the end.
Result<void> handlers(const RowEditor& rows, Notes& notes);
/// For when lanes may be lost: every relay and subscription starts over.
Result<void> ledgers_to_origin(const RowEditor& rows, Notes& notes);

/// Snapshots and idempotency keys.
Result<void> aggregates(const RowEditor& rows);
Result<void> projections(const RowEditor& rows, Notes& notes);
/// What is kept of streams that have lost events: their closing, and whom they were copied from.
Result<void> streams(const RowEditor& rows, const Store& before);
/// Appends again the notices that were cut off, as far as they are about events that are kept.
Result<void> erasure_notices(const Store& store, const Store& before);

}  // namespace stela::rewind
