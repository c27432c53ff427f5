#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "consume/subscription_sink.hpp"
#include "relay/relay_thread.hpp"
#include "simulation/destinations.hpp"

namespace stela::simulation {

/// A real relay or subscription without its thread, and its operator.
class Courier {
 public:
  enum class Kind { relay, subscription };

  /// `meanwhile` is called during sends, when other threads would get their turn.
  Courier(World& world, Kind kind, std::string name, std::function<void(Courier&)> meanwhile);
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  ~Courier() { lose_memory(); }

  const std::string& name() const { return name_; }
  Witness& witness() { return witness_; }
  Weather& weather() { return weather_; }

  /// Starts it if need be. Returns false if it then waits, and nothing but news will wake it.
  bool step();
  void stop();
  void crash();
  /// In a send: a stop that waits for it, or one that gives up on it.
  void interrupt();

  /// Redrives, skips, pauses or resumes.
  void operate();
  /// Compares what the outbox says with what the witness has seen.
  void inspect();
  /// Ends the faults. All must then drain: first what no dead letter holds, and then the rest.
  void heal();

 private:
  class Tap;

  Terms relay_terms();
  Terms subscription_terms();
  void start();
  void lose_memory();
  void send(std::span<Message> batch);
  void call_handler(std::span<Message> batch);
  std::vector<Publication> troubled();
  void drain();
  Outbox outbox() const { return {world_.store(), name_}; }

  World& world_;
  Kind kind_;
  std::string name_;
  std::function<void(Courier&)> meanwhile_;
  delivery::Scope scope_;
  Terms terms_;
  Witness witness_;
  Weather weather_;
  Broker broker_;
  Bookkeeper bookkeeper_;
  bool is_paused_ = false;

  // What a crash loses.
  std::shared_ptr<RelayThread> relay_;
  std::shared_ptr<consume::SubscriptionSink> subscription_;
  std::stop_source stop_;
  bool is_abandoned_ = false;
};

}  // namespace stela::simulation
