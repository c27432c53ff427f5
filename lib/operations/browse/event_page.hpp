#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <stela/store/store.hpp>

#include "operations/json_object.hpp"
#include "schema/catalog.hpp"

namespace stela {

/// Describes an event for people to browse. `event` is its CloudEvent, with a FlatBuffers payload
/// as JSON. `text` is that payload letter for letter, which a JSON parser would not keep. A payload
/// past `max_payload_bytes` is left out of the one, and cut in the other.
JsonObject describe(const EventView& event, schema::Catalog& catalog,
                    std::size_t max_payload_bytes);

/// Gathers the events of one answer.
class EventPage {
 public:
  explicit EventPage(Store store) : catalog_(std::move(store)) {}

  /// Returns whether there is room for more.
  bool operator()(const EventView& event);

  /// Reverses the order of those so far.
  void reverse();
  /// As an array.
  std::string json() const;

 private:
  schema::Catalog catalog_;
  std::vector<std::string> events_;
  std::size_t bytes_ = 0;
};

}  // namespace stela
