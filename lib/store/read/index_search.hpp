#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include <stela/base/result.hpp>
#include <stela/store/read.hpp>

#include "store/database/database.hpp"

namespace stela {

/// Uses the type, tag and time indexes to pass over positions that a selection cannot match.
class IndexSearch {
 public:
  IndexSearch(const Database& database, const ReadAll& selection);

  /// The first position at or beyond `from`, in the direction of the read, that may match. If none
  /// does, it lies outside `lowest` to `highest`. Calls must keep to that direction.
  Result<Position> next(Position from, Position lowest, Position highest);

  /// Says whether the last position led to a match.
  void report(bool matched) { misses_ = matched ? 0 : misses_ + 1; }

  /// A tag's record of the event that `next` has found; empty if there is none at hand.
  std::string_view copy_at(Position position) const;

 private:
  /// The sorted numbers of the spans or positions where one type or tag occurs.
  struct Postings {
    NumberedKey key;
    int shift;
    /// A tag has its own. Types share one.
    std::optional<Cursor> cursor{};
    /// The first of them at or beyond the last one asked for, as positions.
    std::optional<std::pair<Position, Position>> nearest{};
  };

  /// Any of the types, and all of the tags.
  struct Item {
    std::vector<Postings> types;
    std::vector<Postings> tags;
    /// None of its matches lies before this.
    std::optional<Position> reached{};
  };

  bool is_beyond(Position place, Position other) const {
    return forward_ ? place > other : place < other;
  }
  Position nowhere() const { return forward_ ? UINT64_MAX : 0; }
  bool is_in_range(Position place) const { return place >= lowest_ && place <= highest_; }

  void add_item(std::span<const std::string> types, std::span<const std::string> tags,
                std::span<const std::string> more_tags = {});
  Result<Position> next_in(Item& item, Position from);
  Result<Position> next_in(Postings& postings, Position from);
  Result<void> move(Postings& postings, Cursor& cursor, Position from);
  Result<Position> next_in_time(Position from);

  const Database& database_;
  const ReadAll& selection_;
  bool forward_;
  Position lowest_;
  Position highest_;
  int misses_ = 0;
  std::optional<Cursor> type_cursor_;
  /// A match needs one of them.
  std::vector<Item> items_;
  /// For each level, the span last found to overlap the selection's times.
  std::array<std::optional<std::uint64_t>, time_levels> overlapping_;
};

}  // namespace stela
