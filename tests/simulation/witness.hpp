#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <stela/relay/relay.hpp>

#include "simulation/world.hpp"

namespace stela::simulation {

/// What a relay or subscription has been told to do.
struct Terms {
  DeliveryOptions options{};
  BatchLimits limits{};
  std::function<bool(Index)> selects{};
  /// Each event is translated into two, of these types.
  bool splits = false;
  static constexpr std::string_view first_half = "First", second_half = "Second";
  bool announces_skips = false;

  bool is_ordered() const { return options.ordering == Ordering::per_stream; }
};

/// Sees all that passes between one relay and its destination, and holds it to the promises.
class Witness {
 public:
  Witness(World& world, const Terms& terms) : world_(world), terms_(terms) {}

  void offered(std::span<const Message> batch);
  void answered(std::span<const Message> batch);
  /// A copy has reached the consumer, whatever the relay was told.
  void landed(Index index);
  /// Something that may spend an attempt.
  void refused(Index index, Verdict verdict);
  void skipped(Index index) { of(index).skipped = true; }
  void paused(bool is_paused) { is_paused_ = is_paused; }
  void started() { quiet_until_ = {}; }
  /// The relay has lost what it had not saved.
  void forgot();

  /// Whether the relay is done with the event.
  bool is_settled(Index index);
  /// What the relay says of an event must be so.
  void check(const Publication& publication);
  /// Only dead letters may be left, and what they hold back.
  void check_drained(std::span<const Publication> dead);

 private:
  struct Fate {
    /// A bit for each half. An event that is not split is both.
    unsigned accepted = 0;
    bool landed = false;
    bool may_repeat = false;
    bool skipped = false;
    bool announced = false;
    bool rejected = false;
    std::uint32_t refusals = 0;
  };
  static constexpr unsigned both_halves = 3;

  static unsigned halves_in(const Message& message);
  Fate& of(Index index);
  Index index_of(const Message& message) const;
  void check_content(const Message& message);
  void check_turn(const Message& message, std::span<const Message> before);

  World& world_;
  const Terms& terms_;
  std::vector<Fate> fates_;
  bool is_paused_ = false;
  Deadline quiet_until_{};
};

}  // namespace stela::simulation
