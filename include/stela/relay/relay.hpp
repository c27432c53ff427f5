#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <stela/base/result.hpp>
#include <stela/delivery/delivery.hpp>
#include <stela/store/store.hpp>
#include <stela/transport/transport.hpp>

namespace stela {

class Relay;
class RelayThread;

using RelayOptions = DeliveryOptions;

/// The counts are of stored events, before any filter: an event that the filter will leave out is
/// pending or held until the relay reaches it.
struct RelayStatus {
  std::string name{};
  /// Empty after `Outbox::retarget`, until the next start.
  Destination destination{};
  /// Every event up to here has been taken up.
  Position cursor{};
  /// Neither settled, held nor dead. It includes those `retrying`.
  std::uint64_t pending = 0;
  std::uint64_t retrying = 0;
  std::uint64_t held = 0;
  std::uint64_t dead = 0;
  /// When the oldest pending event was committed. An inbox has none.
  std::optional<Time> pending_since{};
  /// In this process, on this store.
  bool running = false;
  bool paused = false;
  /// Set while the destination is down or refuses everything, as the relay last saw it.
  std::optional<Time> outage_since{};
  /// The latest failure, even if all is well again.
  std::string last_error{};
  std::optional<Time> last_error_time{};

  std::uint64_t undelivered() const { return pending + held + dead; }
};

/// An operator's view of one relay: what it has yet to publish, and what to do about it.
///
/// Every member is thread-safe, and fails with `not_found` if the store has no such relay. Queries
/// also work on a read-only store, where they see what the relay last saved. Changes take effect
/// whether or not the relay runs, are durable when they return, and enter the audit trail.
class Outbox {
 public:
  Outbox(const Store& store, std::string name);
  /// That would stop the relay.
  Outbox(Relay&&) = delete;

  /// The store's relays, named subscriptions and consumers' handlers, running or not, in byte
  /// order.
  static Result<std::vector<std::string>> names(const Store& store);

  const std::string& name() const { return name_; }

  Result<RelayStatus> status() const;
  /// Visits each retrying or dead event in position order, followed by those that it holds.
  Result<void> list(Visitor<const Publication&> visit) const;
  /// Only a running relay knows its filter. Otherwise an event that was left out shows as
  /// published.
  Result<Publication> publication(Position position) const;

  /// Lasts across restarts. A send that is under way still finishes.
  Result<void> pause() const;
  Result<void> resume() const;

  /// Gives dead or retrying events all their attempts again, at once, and returns how many. If a
  /// position is neither, it fails with `not_found` and changes nothing.
  Result<std::uint64_t> redrive(const std::vector<Position>& positions) const;
  /// Gives up on dead or retrying events, so that their streams go on. Otherwise like `redrive`.
  /// A retry that is being sent still ends; if it is accepted, the event shows as published and the
  /// audit trail gets a "late-skip".
  Result<std::uint64_t> skip(const std::vector<Position>& positions) const;
  /// The same for every dead letter.
  Result<std::uint64_t> redrive_all() const;
  Result<std::uint64_t> skip_all() const;

  /// Lets the next start use `destination`, or by default any. The cursor stays.
  Result<void> retarget(const Destination& destination = {}) const;
  /// Forgets the relay, with its cursor and dead letters. One that runs is stopped first, except
  /// for a consumer's handler, which gives `in_use`.
  Result<void> remove() const;

 protected:
  Store store_;
  std::string name_;
  /// Set only in a `Relay`.
  std::shared_ptr<RelayThread> thread_;

 private:
  class LedgerAccess;
  LedgerAccess access() const;
};

/// Publishes a store's events to a transport from a thread of its own: each at least once, each
/// stream in order, and only once they are synced. It keeps the store open, and stops when it is
/// destroyed or the store is closed. Every member is thread-safe.
class [[nodiscard]] Relay : public Outbox {
 public:
  /// Creates the relay `name`, or continues it. Fails with `in_use` if it is running, and with
  /// `bad_input` if it has been publishing to another destination.
  static Result<Relay> start(const Store& store, const std::string& name,
                             std::shared_ptr<Transport> transport, RelayOptions options = {});

  Relay(Relay&&) noexcept = default;
  Relay& operator=(Relay&& other) noexcept;
  ~Relay();

  /// Waits until all that can be delivered of the events stored so far has been, and saves the
  /// cursor. Check `undelivered()`: dead letters and a pause end the wait too. It waits out an
  /// unavailable destination, but not one that has refused every remaining stream again and again.
  /// Fails with `timed_out`, with `closed` if the relay is stopped, or with what is stopping it.
  Result<RelayStatus> drain(Deadline deadline = Deadline::max()) const;

  /// Waits until the relay has stopped, and returns the error if it did so by itself, as it does
  /// when its destination is gone. Fails with `timed_out` if it still runs at `deadline`.
  Result<void> wait(Deadline deadline = Deadline::max()) const;

  /// Interrupts the transport and saves the cursor: acknowledged events are not sent again, and the
  /// rest stay pending. A send that still hangs at the deadline, by default in 10 s, is abandoned
  /// with `timed_out`; its thread keeps the transport alive until the send returns.
  Result<void> stop() const;
  Result<void> stop(Deadline deadline) const;

 private:
  friend class RelayThread;
  Relay(const Store& store, std::string name) : Outbox(store, std::move(name)) {}
};

}  // namespace stela
