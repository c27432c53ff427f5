#pragma once

#include <cstdint>
#include <future>

#include <stela/store.hpp>

#include "cloudevents/event_reader.hpp"

namespace stela {

/// Commits events in pieces and in order, gathering one piece while the one before is committed.
/// Only one is ever in flight, so that none can be stored after an earlier one failed.
class PieceWriter {
 public:
  explicit PieceWriter(Store store) : store_(std::move(store)) {}

  Result<void> add(const IncomingEvent& incoming);

  /// Commits the rest, and makes all of it durable.
  Result<void> finish();

  /// How many events have been committed.
  std::uint64_t stored() const { return stored_; }

 private:
  Result<void> send();
  Result<void> await();

  Store store_;
  Commit gathering_;
  std::size_t events_in_flight_ = 0;
  std::future<Result<void>> outcome_;
  std::uint64_t stored_ = 0;
};

}  // namespace stela
