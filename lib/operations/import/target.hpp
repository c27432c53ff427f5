#pragma once

#include <cstdint>
#include <span>

#include "cloudevents/event_reader.hpp"
#include "schema/history.hpp"

namespace stela {

/// Stores an import's events in order, and none after one has failed.
class ImportTarget {
 public:
  virtual ~ImportTarget() = default;

  virtual Result<void> add_schemas(std::span<const schema::History> histories) = 0;
  virtual Result<void> add(const IncomingEvent& incoming) = 0;
  /// Commits the rest, and makes all of it durable.
  virtual Result<void> finish() = 0;
  /// How many events have been committed.
  virtual std::uint64_t stored() const = 0;
};

}  // namespace stela
