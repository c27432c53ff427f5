#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <stela/event.hpp>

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
  char* allocate(std::size_t size);

  std::vector<EventView> events_;
  std::vector<std::unique_ptr<char[]>> chunks_;
  std::vector<std::unique_ptr<char[]>> oversized_;
  std::size_t chunks_in_use_ = 0;
  std::span<char> room_;
  std::size_t bytes_ = 0;
};

}  // namespace stela
