#pragma once

#include <optional>
#include <string_view>

#include <stela/read.hpp>
#include <stela/result.hpp>

#include "store/records.hpp"
#include "store/view.hpp"

// Reads of the `outbox` family, which has every event in position order.
namespace stela {

/// A cursor on the outbox's runs.
class RunCursor {
 public:
  RunCursor(const Database& database, Access access)
      : cursor_(database.cursor(Family::outbox, access)) {}

  /// The run that holds `position`, valid until the next call. It is damage if there is none.
  Result<const Run*> at(Position position);

 private:
  Cursor cursor_;
  NumberedKey key_;
  std::optional<Run> run_;
};

/// Of everything in the database, synced or not.
Result<Head> read_head(const Database& database);

/// See `Store::read_all`.
Result<Position> read_outbox(const View& view, const ReadAll& selection, EventVisitor visit);

/// Where the event with this identity is, if the view has one.
Result<std::optional<Position>> locate(const View& view, std::string_view id, IdScope scope);

/// Looks only among the ids that the store generated, which have no index.
Result<std::optional<Position>> locate_generated(const View& view, std::string_view id,
                                                 IdScope scope);

}  // namespace stela
