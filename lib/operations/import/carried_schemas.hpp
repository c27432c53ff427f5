#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <stela/store/store.hpp>

#include "cloudevents/event_reader.hpp"
#include "schema/history.hpp"

namespace stela {

/// The schemas that an export brings with its events.
class CarriedSchemas {
 public:
  /// Keeps the event's schemas, if it has any. Where it has both bytes and JSON, the bytes are
  /// what is stored, so it fails if the JSON has been made to say something else.
  Result<void> check(const IncomingEvent& incoming);

  /// Whether some events came before their schemas, or without them. Those need `check_data`, after
  /// `complete_from` has taken what is missing from the store.
  bool has_unchecked() const { return !unchecked_.empty(); }
  Result<void> complete_from(const Store& store);
  Result<void> check_data(const IncomingEvent& incoming) const;

  const std::vector<schema::History>& histories() const { return histories_; }

 private:
  std::vector<schema::History> histories_;
  /// By type and version.
  std::set<std::pair<std::string, std::uint32_t>> unchecked_;
};

}  // namespace stela
