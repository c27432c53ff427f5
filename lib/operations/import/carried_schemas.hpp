#pragma once

#include <vector>

#include <stela/store.hpp>

#include "cloudevents/event_reader.hpp"
#include "schema/history.hpp"

namespace stela {

/// The schemas that an export brings with its events.
class CarriedSchemas {
 public:
  /// Keeps the event's schemas, if it has any. Where it has both bytes and JSON, the bytes are
  /// what is stored, so it fails if the JSON has been made to say something else.
  Result<void> check(const IncomingEvent& incoming);

  Result<void> add_to(const Store& store) const;

 private:
  std::vector<schema::History> histories_;
};

}  // namespace stela
