#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <stela/delivery/delivery.hpp>
#include <stela/transport/transport.hpp>

#include "delivery/judge.hpp"
#include "delivery/ledger.hpp"
#include "delivery/window.hpp"

namespace stela::delivery {

struct Step {
  enum class Action {
    read,  ///< Fill `window().stored`, call `admit`, shape the parcels, and call `begin`.
    send,  ///< Send `batch()`, set its outcomes, and call `report`.
    wait,  ///< Until `until`, a new event or an operator's action.
  };

  Action action;
  Deadline until = Deadline::max();
};

/// Decides what to read and send, and keeps the ledger. It does no I/O and reads no clock.
///
/// It works on one window at a time. While all is accepted only the cursor moves. Anything else
/// ends the window: the cursor goes on past the last event that was tried, and what it leaves
/// behind unaccepted gets a lane.
class Machine {
 public:
  Machine(Snapshot snapshot, const DeliveryOptions& options, BatchLimits limits,
          std::uint32_t seed);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  /// `last` is the last position that may be delivered.
  Step next(Position last, Moment now);

  Window& window() { return window_; }
  /// Makes a parcel of each event in the window that no lane holds.
  void admit();
  void begin(Moment now);

  std::span<Message> batch() { return batch_; }
  void report(Moment now);

  /// Ends the window now. A batch that has not been reported counts as unsent.
  void interrupt(Moment now);

  /// Whether all that can be delivered up to `target` has been. It gives up on no event that has
  /// not been tried after `since`, when the waiting began: the destination may have been mended.
  bool drained(Position target, Deadline since, Moment now) const;
  /// How many messages were accepted.
  std::uint64_t delivered() const { return delivered_; }

  Ledger& ledger() { return ledger_; }

 private:
  bool has_room() const { return ledger_.lane_count() < max_lanes_; }
  Step plan(Position last, Moment now);
  void plan_probe(bool has_new_events);
  void plan_due_lanes(Moment now);
  void plan_lane(const Lane& lane);

  void resize_window(Moment now);
  void settle_trouble(Moment now);
  void end_window(Position tried, Moment now);
  void leave_behind(Position tried, Moment now);
  void advance_lanes(Moment now);
  const Lane* lane_led_by(const EventView& event);
  const Lane* lane_starting_at(const EventView& event) const;
  void declined(const Lane& lane, const Message& message, Moment now);
  void add_history(Message& message) const;

  Ledger ledger_;
  Judge judge_;
  Batcher batcher_;
  Ordering ordering_;
  bool is_single_sequence_;
  std::size_t max_lanes_;
  std::size_t least_window_events_ = 0;

  Window window_;
  bool window_open_ = false;
  Deadline window_planned_{};
  /// Every parcel before this one is accepted.
  std::size_t first_unaccepted_ = 0;
  /// The highest position in the window that was accepted.
  Position reached_;
  std::span<const std::uint32_t> batch_parcels_;
  std::vector<Message> batch_;

  /// How much longer new events have had than lanes, while both had work.
  std::chrono::nanoseconds owed_to_lanes_{};
  std::uint64_t delivered_ = 0;
  std::string key_;
};

}  // namespace stela::delivery
