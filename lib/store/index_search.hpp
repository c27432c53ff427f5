#pragma once

#include <array>
#include <optional>
#include <vector>

#include <stela/read.hpp>
#include <stela/result.hpp>

#include "store/database.hpp"

namespace stela {

/// Uses the type, tag and time indexes to pass over positions that a selection cannot match.
class IndexSearch {
 public:
  IndexSearch(const Database& database, const ReadAll& selection);

  /// The first position at or beyond `from`, in the direction of the read, that may match. If none
  /// does, it lies outside `lowest` to `highest`. Calls must keep to that direction.
  Result<Position> next(Position from, Position lowest, Position highest);

 private:
  /// The sorted numbers of the spans or positions where one type or tag occurs.
  struct Postings {
    NumberedKey key;
    int shift;
    /// The first of them at or beyond the last one asked for, as positions.
    std::optional<std::pair<Position, Position>> nearest{};
  };

  bool is_beyond(Position place, Position other) const {
    return forward_ ? place > other : place < other;
  }
  Position nowhere() const { return forward_ ? UINT64_MAX : 0; }

  Result<Position> next_in(Postings& postings, Position from);
  Result<Position> next_in_time(Position from);

  const Database& database_;
  const ReadAll& selection_;
  bool forward_;
  std::optional<Cursor> cursor_;
  std::vector<Postings> types_;
  std::vector<Postings> tags_;
  /// For each level, the span last found to overlap the selection's times.
  std::array<std::optional<std::uint64_t>, time_levels> overlapping_;
};

}  // namespace stela
