#pragma once

#include <chrono>
#include <cstdint>
#include <random>

#include <stela/delivery/delivery.hpp>
#include <stela/transport/transport.hpp>

#include "delivery/ledger.hpp"

namespace stela::delivery {

/// Timers use the steady clock, so that setting the time cannot stall them; records use the other.
struct Moment {
  Deadline steady{};
  Time wall{};
};

/// Tells an event's fault from the destination's, and decides when to try again.
class Judge {
 public:
  /// Refusals in this many lanes, with no acceptance between them, are an outage.
  static constexpr std::size_t outage_lanes = 3;

  Judge(Ledger& ledger, RetryPolicy policy, std::uint32_t seed)
      : ledger_(ledger), policy_(policy), random_(seed) {}

  /// The destination accepted messages, so it is up. Each vouches for a few earlier refusals.
  void accepted(std::size_t messages);
  /// The first event of `lane` was tried, and not accepted.
  void declined(const Lane& lane, const Outcome& outcome, Moment now);
  /// The destination was unavailable to a whole batch.
  void unreachable(const Outcome& outcome, Moment now);
  /// The destination has answered, though it accepted nothing.
  void reached();
  /// Sends nothing for `wait`.
  void hold_off(std::chrono::milliseconds wait, Moment now);
  void note_error(const std::string& error, Moment now);
  /// Call after each batch, to schedule the next probe.
  void batch_ended(Moment now);
  /// Call when nothing is left that could be sent.
  void idle();

  bool in_outage() const { return down_ || refuses_everything(); }
  /// Nothing may be sent before this.
  Deadline quiet_until() const;
  /// Whether waiting for `lane` has become pointless, although it cannot be blamed: the
  /// destination answers, and has long refused it along with everything else.
  bool hopeless(const Lane& lane, Moment now) const;

 private:
  bool refuses_everything() const { return ledger_.suspects().size() >= outage_lanes; }
  void refused(Lane& lane, Moment now);
  void refund_suspects(Moment now);
  std::chrono::nanoseconds backoff(std::chrono::milliseconds first, std::chrono::milliseconds most,
                                   std::uint32_t tries);
  std::chrono::nanoseconds probe_delay(std::uint32_t tries);

  Ledger& ledger_;
  RetryPolicy policy_;
  std::minstd_rand random_;
  bool down_ = false;
  std::uint32_t probes_ = 0;
  Deadline outage_began_{};
  Deadline next_probe_{};
  Deadline held_off_until_{};
};

}  // namespace stela::delivery
