#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <stela/conformance.hpp>
#include <stela/relay/relay.hpp>

#include "conformance/listener.hpp"
#include "conformance/witness.hpp"

namespace stela::conformance {

/// Thrown by a check that the subject gives it no means to make. Any other exception is a failure.
struct Skipped : std::runtime_error {
  using runtime_error::runtime_error;
};

void require(bool holds, const std::string& otherwise);

/// One check's store, topic, relay and reader. Members throw when the subject misbehaves.
class Trial {
 public:
  /// `folder` is for the store.
  Trial(const Subject& subject, const std::string& folder);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  const Subject& subject() const { return subject_; }
  const Store& store() const { return store_; }
  const Relay& relay() const { return relay_.value(); }
  const Witness& witness() const { return *witness_; }
  Listener& listener() { return listener_.value(); }

  /// Appends small events to `streams` streams in turn.
  void append(std::size_t events, std::size_t streams);

  /// With a new transport each time.
  void start_relay();
  void stop_relay();
  RelayStatus drain();

  /// With a new source each time, if the subject has sources. Earlier arrivals are forgotten.
  void start_reading(ListenerOptions options = {});
  void stop_reading();
  /// In the order of their first arrival, without repeats.
  const std::vector<Heard>& arrivals();
  bool has_arrived(Position position);

  /// It ends with the trial, if not before.
  void begin(const Disruption& disruption);
  void end_disruption();

  /// `what` continues "waited in vain for".
  void await(std::string_view what, const std::function<bool()>& condition);
  /// Long enough for what should not happen to show itself.
  static void linger();
  /// Drains the relay, and requires that every event has arrived and each stream is in order.
  void require_all_in_order();
  /// Requires that another transport and source open and stop, as they must even in an outage.
  void require_start_and_stop();

 private:
  std::shared_ptr<Transport> make_transport() const;
  std::shared_ptr<Source> make_source() const;
  void take_in(Heard arrival);
  void require_good_conduct();

  const Subject& subject_;
  std::string topic_;
  Store store_;
  std::shared_ptr<Witness> witness_;
  std::optional<Listener> listener_;
  std::optional<Relay> relay_;
  const Disruption* disruption_ = nullptr;
  std::vector<Heard> arrivals_;
  std::vector<bool> arrived_;
  std::size_t taken_ = 0;
};

}  // namespace stela::conformance
