#pragma once

#include <optional>

#include <stela/base/result.hpp>

#include "store/database/database.hpp"
#include "store/format/records.hpp"

namespace stela {

/// A cursor on the outbox's runs.
class RunCursor {
 public:
  RunCursor(const Database& database, Access access)
      : cursor_(database.cursor(Family::outbox, access)) {}
  explicit RunCursor(Cursor outbox) : cursor_(std::move(outbox)) {}

  /// The run that holds `position`, valid until the next call. It is damage if there is none.
  Result<const Run*> at(Position position);

 private:
  Cursor cursor_;
  NumberedKey key_;
  std::optional<Run> run_;
};

/// Of everything in the database, synced or not.
Result<Head> read_head(const Database& database);

}  // namespace stela
