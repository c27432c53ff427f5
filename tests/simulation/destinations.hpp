#pragma once

#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <vector>

#include <stela/domain/handler.hpp>

#include "simulation/witness.hpp"

namespace stela::simulation {

/// Decides when a destination is at fault: now and then, for certain events, or in an outage.
class Weather {
 public:
  explicit Weather(World& world);

  /// Starts or ends an outage.
  void change();
  void heal() { is_healed_ = true; }
  bool strikes(std::size_t rarer = 1);
  /// Why the destination will not take the event now, if it will not.
  std::optional<Outcome> refusal(Index index);

 private:
  Outcome some_refusal();

  World& world_;
  std::size_t one_fault_in_;
  /// Every so many events one is poison.
  std::size_t poison_period_;
  Outcome poison_;
  std::optional<Outcome> outage_;
  bool is_healed_ = false;
};

/// A broker behind a bad network, which breaks no rule of `Transport`.
class Broker {
 public:
  Broker(World& world, const Terms& terms, Weather& weather, Witness& witness)
      : world_(world), terms_(terms), weather_(weather), witness_(witness) {}

  void send(std::span<Message> batch);

 private:
  Outcome carry(const Message& message);
  void land_stragglers();

  World& world_;
  const Terms& terms_;
  Weather& weather_;
  Witness& witness_;
  /// Copies that are still on their way.
  std::vector<Index> stragglers_;
};

/// A subscription's handler, whose work is an event and a count in a row.
class Bookkeeper {
 public:
  Bookkeeper(World& world, Weather& weather, Witness& witness)
      : world_(world), weather_(weather), witness_(witness) {}

  /// Unless `may_commit`, its subscription has been given up on.
  Result<Outcome> handle(const EventView& event, UnitOfWork& work, bool may_commit);

 private:
  void change_count_behind(const std::string& tenant);
  std::string& count_of(const std::string& tenant);

  World& world_;
  Weather& weather_;
  Witness& witness_;
  std::set<Index> booked_;
};

}  // namespace stela::simulation
