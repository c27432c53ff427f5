#include "store/index_search.hpp"

#include "base/errors.hpp"
#include "store/time_range.hpp"

namespace stela {

IndexSearch::IndexSearch(const Database& database, const ReadAll& selection)
    : database_(database),
      selection_(selection),
      forward_(selection.direction == Direction::forward) {
  for (const std::string& type : selection.types) {
    types_.push_back({NumberedKey(rare_type_prefix(type)), 0});
    types_.push_back({NumberedKey(type_prefix(type)), span_bits});
  }
  for (const std::string& tag : selection.tags) tags_.push_back({NumberedKey(tag_prefix(tag)), 0});
  if (!types_.empty() || !tags_.empty()) cursor_ = database.cursor(Family::index);
}

Result<Position> IndexSearch::next(Position from, Position lowest, Position highest) {
  // Each index may push the candidate on, until all agree.
  Position agreed = nowhere();
  while (from != agreed && from >= lowest && from <= highest) {
    agreed = from;
    for (Postings& tag : tags_) from = STELA_TRY(next_in(tag, from));
    if (!types_.empty()) {
      Position nearest = nowhere();
      for (Postings& type : types_) {
        const Position candidate = STELA_TRY(next_in(type, from));
        if (is_beyond(nearest, candidate)) nearest = candidate;
      }
      from = nearest;
    }
    if (from == agreed && (selection_.since || selection_.until)) {
      from = STELA_TRY(next_in_time(from));
    }
  }
  return from;
}

Result<Position> IndexSearch::next_in(Postings& postings, Position from) {
  if (!postings.nearest || is_beyond(from, postings.nearest->second)) {
    const std::string_view key = postings.key.at(from.value >> postings.shift);
    if (forward_) {
      cursor_->seek(key);
    } else {
      cursor_->seek_at_or_before(key);
    }
    STELA_TRY(cursor_->status());
    if (cursor_->is_in(postings.key.prefix())) {
      const auto [first, last] = Span::of(cursor_->key());
      postings.nearest = forward_ ? std::pair(first, last) : std::pair(last, first);
    } else {
      postings.nearest = {nowhere(), nowhere()};
    }
  }
  return is_beyond(postings.nearest->first, from) ? postings.nearest->first : from;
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
