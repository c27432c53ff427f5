#pragma once

#include <string>
#include <vector>

#include <stela/delivery.hpp>

#include "base/event_content.hpp"
#include "delivery/window.hpp"

namespace stela::delivery {

/// Turns stored events into the messages to send: it filters, translates and chooses topics.
class Shaper {
 public:
  Shaper(DeliveryOptions options, std::string default_topic)
      : options_(std::move(options)), default_topic_(std::move(default_topic)) {}

  /// Replaces the window's parcels, which are its stored events, with their messages. It stops at
  /// an event for which the user's code fails, and leaves that one and the rest unsendable.
  void shape(Window& window);

  /// Whether `event` is known to give no message. Thread-safe.
  bool leaves_out(const EventView& event) const;

 private:
  /// `accepted` if it added all of the event's messages; otherwise it added none.
  Outcome add_messages(const EventView& event, Window& window);
  Outcome add_translations(const EventView& event, Window& window);
  std::string_view topic_of(const EventView& event) const;

  DeliveryOptions options_;
  std::string default_topic_;
  EventViewer viewer_;
  std::vector<Parcel> admitted_;
};

/// Describes the exception that is being handled.
std::string current_exception_text();

}  // namespace stela::delivery
