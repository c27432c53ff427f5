#pragma once

#include <optional>
#include <string>
#include <vector>

#include <stela/delivery/delivery.hpp>

#include "base/event_content.hpp"
#include "delivery/window.hpp"
#include "schema/catalog.hpp"

namespace stela::delivery {

/// Turns stored events into the messages to send: it upcasts, filters, translates, renders and
/// chooses topics.
class Shaper {
 public:
  /// Only `PayloadFormat::json` needs the catalog.
  Shaper(DeliveryOptions options, std::string default_topic,
         std::optional<schema::Catalog> catalog = {})
      : options_(std::move(options)),
        default_topic_(std::move(default_topic)),
        catalog_(std::move(catalog)) {}

  /// Replaces the window's parcels, which are its stored events, with their messages. It stops at
  /// an event for which the user's code fails, and leaves that one and the rest unsendable.
  void shape(Window& window);

  /// Whether `event` is known to give no message. Thread-safe.
  bool leaves_out(const EventView& event) const;

 private:
  /// A message that is not the stored event, by its places in the window.
  struct Made {
    std::size_t parcel;
    std::size_t event;
  };

  void add_notice(const EventView& event, Window& window);
  // These add messages for what they are given, and return `accepted` if they added them all.
  Outcome add_stored(const EventView& event, Window& window);
  Outcome add_current(const EventView& event, bool is_stored, Window& window);
  Outcome add_translations(const EventView& event, Window& window);
  Outcome add_message(const EventView& event, bool is_stored, Window& window);

  std::string_view topic_of(const EventView& event) const;

  DeliveryOptions options_;
  std::string default_topic_;
  std::optional<schema::Catalog> catalog_;
  EventViewer viewer_;
  std::vector<Parcel> admitted_;
  std::vector<Made> made_;
};

}  // namespace stela::delivery
