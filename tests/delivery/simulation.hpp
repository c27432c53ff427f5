#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "delivery/machine.hpp"
#include "delivery/shaper.hpp"

namespace stela::testing {

/// A delivery machine with a fake clock, a log in memory and a scripted destination.
class Simulation {
 public:
  explicit Simulation(DeliveryOptions options = {}, BatchLimits limits = {},
                      std::uint32_t seed = 1);

  /// One event for each letter, in the stream of that name.
  void append(std::string_view streams);
  Position last() const { return log_.size(); }

  /// One read, send or wait. Returns false if the machine would wait for ever.
  bool step();
  void run_until_drained();
  void run_for(std::chrono::nanoseconds duration);

  void save();
  /// Starts again from the last save.
  void crash();
  void restart();

  delivery::Ledger& ledger() { return machine_->ledger(); }
  /// The positions of the dead letters.
  std::vector<Position> dead();
  delivery::Moment now() const { return now_; }

  struct Sent {
    Position position;
    std::string stream;
    Version version;
    Verdict verdict;
    Deadline time;
  };

  /// The destination's answer to each message. Unset: it accepts all.
  std::function<Outcome(const EventView&)> answer;
  std::vector<Sent> sent;
  std::vector<std::vector<Position>> batches;
  std::vector<Position> accepted() const;

 private:
  void fill(delivery::Window& window);
  void send(std::span<Message> batch);
  void add(delivery::Window& window, Position position);

  struct Stored {
    std::string stream;
    Version version;
  };

  DeliveryOptions options_;
  BatchLimits limits_;
  std::uint32_t seed_;
  delivery::Shaper shaper_;
  std::vector<Stored> log_;
  std::map<std::string, std::vector<Position>> streams_;
  delivery::Snapshot saved_;
  std::optional<delivery::Machine> machine_;
  delivery::Moment now_{Deadline(std::chrono::hours(1)), Time(std::chrono::hours(1))};
};

}  // namespace stela::testing
