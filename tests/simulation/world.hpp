#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <stela/store/store.hpp>

#include "delivery/judge.hpp"
#include "simulation/dice.hpp"
#include "simulation/model.hpp"

namespace stela::simulation {

/// How often each kind of thing has happened.
using Tally = std::map<std::string_view, std::uint64_t>;

/// A real store in memory with a fake clock. Opening one costs as much as dozens of histories, so
/// they take turns in it.
class Stage {
 public:
  Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  const Store& store() const { return *store_; }
  void reopen();

  delivery::Moment now{Deadline(std::chrono::hours(1)), Time(std::chrono::years(30))};

 private:
  std::string folder_ = "/dev/shm/stela-simulation-XXXXXX";
  std::optional<Store> store_;
};

/// What the actors of one history share.
class World {
 public:
  World(Stage& on, std::uint64_t seed, Tally& tally, bool is_traced);

  Stage& stage;
  Dice dice;
  Model model;
  /// No other history uses them.
  std::array<std::string, 2> tenants;

  const Store& store() const { return stage.store(); }
  delivery::Moment now() const { return stage.now; }
  void pass(std::chrono::nanoseconds time);
  Stream some_stream();

  /// Counts a step or a fault, which must be a literal, and adds it to the trace.
  void note(std::string_view what, std::optional<Index> event = {});
  /// Of all that was noted, and when.
  std::uint64_t digest() const { return digest_; }

  /// Keeps the first violation. It cannot throw, because a relay catches what a transport throws.
  void require(bool holds, std::string_view otherwise, std::optional<Index> event = {});
  const std::string& violation() const { return violation_; }

 private:
  std::string describe(std::string_view what, std::optional<Index> event) const;

  Tally& tally_;
  bool is_traced_;
  Deadline began_;
  std::size_t stream_count_;
  std::uint64_t digest_ = 0;
  std::string violation_;
};

}  // namespace stela::simulation
