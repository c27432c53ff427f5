#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <stela/base/event.hpp>

namespace stela {

/// Whether two events say the same. Their ids, places, times and contexts may differ.
bool same_content(const EventView& left, const EventView& right);

/// Gives each event that has no id a repeatable one: the original's, with "#1", "#2" and so on.
void derive_ids(std::span<Event> events, const EventIdView& original);

/// An event to append that has the id, time, source and content of `event`.
Event copy_of(const EventView& event);

/// Shows an unstored `Event` as an `EventView`.
class EventViewer {
 public:
  /// `base` with the content of `event`, and with its id, time and source where it has them. The
  /// view borrows from all three, until the next call.
  EventView view(const Event& event, const EventView& base);

 private:
  std::vector<std::string_view> tags_;
  std::vector<AttributeView> attributes_;
};

}  // namespace stela
