#include "store/read/index_search.hpp"

#include "base/errors.hpp"
#include "store/format/time_range.hpp"

namespace stela {
namespace {

/// Looking at an event through its tag costs less than a seek for each of its possible types, so
/// the types are sought only once the tags have led astray this often in a row.
constexpr int misses_before_types = 16;

}  // namespace

IndexSearch::IndexSearch(const Database& database, const ReadAll& selection)
    : database_(database),
      selection_(selection),
      forward_(selection.direction == Direction::forward) {
  items_.reserve(selection.query.items.size());
  for (const QueryItem& item : selection.query.items) {
    add_item(item.types.empty() ? selection.types : item.types, item.tags, selection.tags);
  }
  if (items_.empty()) add_item(selection.types, selection.tags);
}

void IndexSearch::add_item(std::span<const std::string> types, std::span<const std::string> tags,
                           std::span<const std::string> more_tags) {
  Item& item = items_.emplace_back();
  for (const std::string& type : types) {
    item.types.push_back({NumberedKey(rare_type_prefix(type)), 0});
    item.types.push_back({NumberedKey(type_prefix(type)), span_bits});
  }
  for (const auto some : {tags, more_tags}) {
    for (const std::string& tag : some) {
      item.tags.push_back(
          {NumberedKey(tag_prefix(tag)), 0, database_.cursor(Family::streams, Access::one_stream)});
    }
  }
}

Result<Position> IndexSearch::next(Position from, Position lowest, Position highest) {
  lowest_ = lowest;
  highest_ = highest;
  while (is_in_range(from)) {
    Position nearest = nowhere();
    for (Item& item : items_) {
      if (!item.reached || is_beyond(from, *item.reached)) {
        item.reached = STELA_TRY(next_in(item, from));
      }
      if (is_beyond(nearest, *item.reached)) nearest = *item.reached;
    }
    if (!is_in_range(nearest) || (!selection_.since && !selection_.until)) return nearest;
    from = STELA_TRY(next_in_time(nearest));
    if (from == nearest) break;
  }
  return from;
}

std::string_view IndexSearch::copy_at(Position position) const {
  for (const Item& item : items_) {
    if (!item.tags.empty() && item.reached == position) return item.tags.front().cursor->value();
  }
  return {};
}

Result<Position> IndexSearch::next_in(Item& item, Position from) {
  const bool seeks_types =
      !item.types.empty() && (item.tags.empty() || misses_ >= misses_before_types);
  // Each index may push the candidate on, until all agree.
  for (Position agreed = nowhere(); from != agreed && is_in_range(from);) {
    agreed = from;
    for (Postings& tag : item.tags) from = STELA_TRY(next_in(tag, from));
    if (!seeks_types) continue;
    Position nearest = nowhere();
    for (Postings& type : item.types) {
      const Position candidate = STELA_TRY(next_in(type, from));
      if (is_beyond(nearest, candidate)) nearest = candidate;
    }
    from = nearest;
  }
  return from;
}

Result<Position> IndexSearch::next_in(Postings& postings, Position from) {
  if (from == nowhere()) return from;
  if (!postings.nearest || is_beyond(from, postings.nearest->second)) {
    if (!postings.cursor && !type_cursor_) type_cursor_ = database_.cursor(Family::index);
    STELA_TRY(move(postings, postings.cursor ? *postings.cursor : *type_cursor_, from));
  }
  return is_beyond(postings.nearest->first, from) ? postings.nearest->first : from;
}

Result<void> IndexSearch::move(Postings& postings, Cursor& cursor, Position from) {
  const auto note_place = [&]() -> Result<void> {
    if (!cursor.is_in(postings.key.prefix())) {
      postings.nearest = {nowhere(), nowhere()};
      return cursor.status();
    }
    const auto [first, last] = Span::of(cursor.key());
    postings.nearest = forward_ ? std::pair(first, last) : std::pair(last, first);
    return {};
  };
  // A tag's next entry is usually the one wanted, and a step costs far less than a seek.
  if (postings.cursor && postings.nearest) {
    forward_ ? cursor.next() : cursor.previous();
    STELA_TRY(note_place());
    if (!is_beyond(from, postings.nearest->second)) return {};
  }
  const std::string_view key = postings.key.at(from.value >> postings.shift);
  forward_ ? cursor.seek(key) : cursor.seek_at_or_before(key);
  return note_place();
}

Result<Position> IndexSearch::next_in_time(Position from) {
  for (int level = time_levels - 1; level >= 0; --level) {
    const int bits = time_span_bits(level);
    const std::uint64_t span = from.value >> bits;
    if (overlapping_[level] == span) continue;
    const auto range = STELA_TRY(TimeRange::read(database_, level, span));
    if (range && ((selection_.since && range->highest < *selection_.since) ||
                  (selection_.until && range->lowest >= *selection_.until))) {
      const auto [first, last] = Span::numbered(span, bits);
      return forward_ ? last + 1 : std::max<Position>(first, 1) - 1;
    }
    overlapping_[level] = span;
  }
  return from;
}

}  // namespace stela
