#pragma once

#include <stela/store/commit.hpp>

#include "delivery/ledger.hpp"
#include "delivery/window.hpp"

namespace stela::delivery {

/// Where a runner's events come from: the store, or a broker.
class Feed {
 public:
  virtual ~Feed() = default;

  /// The last position that there is to deliver. Thread-safe.
  virtual Position last() const = 0;

  /// Fails while no new events should be taken up.
  virtual Result<void> check_room() const { return {}; }

  Result<void> fill(Window& window);

 protected:
  virtual void begin_window() {}
  /// Visits the events past `window.cursor` and up to `window.through`, which it may lower.
  virtual Result<void> read_new_events(Window& window, EventVisitor take) = 0;
  /// Visits a stream's events from `lane.first` on, up to `lane.last` and at least to `cursor`.
  virtual Result<void> read_lane(const LaneRead& lane, Position cursor, EventVisitor take) = 0;

 private:
  Result<void> fill_lane(LaneRead& lane, std::size_t max_events, Window& window);
};

/// Keeps rows of its own in step with a stored ledger. Any thread may call it, under the runner's
/// lock, while the sink is at work.
class Sidecar {
 public:
  virtual ~Sidecar() = default;

  /// Before anything is delivered. It may change what the ledger starts from.
  virtual Result<void> start(Snapshot& ledger) = 0;
  /// Adds rows that must be stored no later than the ledger's changes.
  virtual Result<void> before_save(const Ledger& /*ledger*/, Commit& /*commit*/) { return {}; }
  virtual Result<void> after_save(const Ledger& ledger) = 0;
  /// Delivery has ended, and not by a crash.
  virtual Result<void> stopped() = 0;
};

}  // namespace stela::delivery
