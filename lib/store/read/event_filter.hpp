#pragma once

#include <algorithm>
#include <ranges>

#include <stela/store/read.hpp>

#include "base/event_buffer.hpp"
#include "store/format/event_codec.hpp"
#include "store/read/query.hpp"

namespace stela {

/// Passes on the events that a selection matches, and notes how far the read has come.
template <class Place>
class EventFilter {
 public:
  EventFilter(const Selection<Place>& selection, EventVisitor visit, Place highest_stored)
      : selection_(selection),
        visit_(visit),
        remaining_(selection.limit),
        filters_(selection.since || selection.until || !selection.types.empty() ||
                 !selection.tags.empty() || !selection.query.items.empty() || selection.tenant),
        lowest_(std::max<Place>(1, (forward() ? selection.from : selection.to).value_or(1))),
        highest_(std::min(highest_stored,
                          (forward() ? selection.to : selection.from).value_or(highest_stored))) {}

  bool forward() const { return selection_.direction == Direction::forward; }
  Place lowest() const { return lowest_; }
  Place highest() const { return highest_; }
  bool is_selective() const { return filters_; }
  bool wants_nothing() const { return remaining_ == 0 || lowest_ > highest_; }

  /// Counts down with each match.
  std::uint64_t remaining() const { return remaining_; }

  void raise_lowest(Place place) { lowest_ = std::max(lowest_, place); }

  /// Passes over all that comes before `place` in the direction of the read.
  void skip_to(Place place) { (forward() ? lowest_ : highest_) = place; }

  /// Counts all up to `last` as examined, and says whether the read goes on.
  bool pass_removed(Place last) {
    examined_ = forward() ? std::min(last, highest_) : lowest_;
    return forward() && last < highest_;
  }

  /// The last event within the range that was offered; 0 if none was.
  Place examined() const { return examined_; }

  /// Offers the events of one record in the direction of the read. `walk` takes a callback and
  /// calls it with each in ascending order.
  Walk offer_record(auto&& walk) {
    if (forward()) {
      return walk([&](const EventView& event) {
        const Place place = place_of(event);
        return place < lowest_ || (offer(event) && place < highest_);
      });
    }
    reversed_.clear();
    const Walk walked = walk([&](const EventView& event) {
      if (place_of(event) >= lowest_ && place_of(event) <= highest_) reversed_.add(event);
      return true;
    });
    if (walked == Walk::malformed) return walked;
    for (const EventView& event : std::views::reverse(reversed_.events())) {
      if (!offer(event) || place_of(event) == lowest_) return Walk::stopped;
    }
    return Walk::finished;
  }

 private:
  static Place place_of(const EventView& event) {
    if constexpr (std::is_same_v<Place, Version>) {
      return event.version;
    } else {
      return event.position;
    }
  }

  bool offer(const EventView& event) {
    examined_ = place_of(event);
    return (filters_ && !matches(event)) || (visit_(event) && --remaining_ > 0);
  }

  bool matches(const EventView& event) const {
    return (!selection_.since || event.time >= *selection_.since) &&
           (!selection_.until || event.time < *selection_.until) &&
           (!selection_.tenant || event.context.tenant == *selection_.tenant) &&
           has_type_and_tags(event, selection_.types, selection_.tags) &&
           selection_.query.matches(event);
  }

  const Selection<Place>& selection_;
  EventVisitor visit_;
  std::uint64_t remaining_;
  bool filters_;
  Place lowest_;
  Place highest_;
  Place examined_;
  EventBuffer reversed_;
};

}  // namespace stela
