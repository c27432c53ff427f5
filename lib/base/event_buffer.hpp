#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <stela/base/event.hpp>

#include "base/arena.hpp"

namespace stela {

/// Copies of borrowed events, with no allocation per event once it has been filled and cleared.
class EventBuffer {
 public:
  /// The bytes that the copy refers to stay in place until `clear`; the view itself may move with
  /// the next `add`.
  const EventView& add(const EventView& event);

  std::span<const EventView> events() const { return events_; }
  /// Of the events' text and payloads.
  std::size_t bytes() const { return bytes_; }

  void clear();

 private:
  std::vector<EventView> events_;
  Arena arena_;
  std::size_t bytes_ = 0;
};

}  // namespace stela
