#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <stela/domain/handler.hpp>
#include <stela/relay/relay.hpp>
#include <stela/transport/source.hpp>

namespace stela {

class ConsumerThread;

struct NamedHandler {
  /// The inbox knows the handler by it, so a handler under a new name has seen nothing.
  std::string name;
  Handler handler;
};

struct ConsumerOptions {
  Upcasters upcasters{};
  Ordering ordering = Ordering::per_stream;
  RetryPolicy retry{};
  /// Where dead letters are sent, with the attributes `stelahandler` and `stelaerror`, after which
  /// their streams go on. Unset: they stay parked, for an operator.
  std::shared_ptr<Transport> dead_letters{};
  /// How long the inbox remembers an event, at least.
  std::chrono::seconds remember_for = std::chrono::days(7);
  /// No more is fetched while this much has yet to be acknowledged.
  std::size_t max_unacknowledged = 10'000;
  std::size_t max_unacknowledged_bytes = 16 << 20;
  /// A handler that has this much parked takes no more, so that the rest stays with the broker.
  std::uint64_t max_parked_bytes = 1 << 30;
};

struct ConsumerStatus {
  std::string name{};
  Destination origin{};
  /// Since the start.
  std::uint64_t received = 0;
  std::uint64_t unacknowledged = 0;
  /// Why the broker cannot be reached, if it cannot.
  std::string trouble{};
  /// Each handler's inbox. Its counts are of parked messages.
  std::vector<RelayStatus> inboxes{};
};

/// Gives a broker's messages to handlers, each on a thread of its own, and each stream in order.
///
/// A call has its own unit of work and the event's context, as the sender gave it: its tenant and
/// principal are claims, and no credentials. The work commits with a record in the inbox, and only
/// once that is synced is the broker acknowledged, so it happens exactly once. A message that
/// fails is parked in the store and retried from there, and holds back its stream.
///
/// It keeps the store open, and stops when it is destroyed or the store is closed. Every member is
/// thread-safe.
class [[nodiscard]] Consumer {
 public:
  static Result<Consumer> start(const Store& store, const std::string& name,
                                std::shared_ptr<Source> source, std::vector<NamedHandler> handlers,
                                const ConsumerOptions& options = {});
  /// With one handler, named "default".
  static Result<Consumer> start(const Store& store, const std::string& name,
                                std::shared_ptr<Source> source, Handler handler,
                                const ConsumerOptions& options = {});

  Consumer(Consumer&&) noexcept = default;
  Consumer& operator=(Consumer&& other) noexcept;
  ~Consumer();

  /// A handler's parked messages, and the operator's calls on them. Its name is "CONSUMER/HANDLER".
  /// Throws `Exception` if there is no such handler.
  const Outbox& inbox(std::string_view handler = "default") const;

  Result<ConsumerStatus> status() const;

  /// Waits until the source has caught up, and all that it brought is handled, dead or held.
  /// Fails with `limit_exceeded` or `disk_full` if no more can be parked.
  Result<ConsumerStatus> drain(Deadline deadline = Deadline::max()) const;

  /// Waits until it has stopped, and returns the error if its source has failed for good.
  Result<void> wait(Deadline deadline = Deadline::max()) const;

  /// Lets running calls finish, and acknowledges what is safe. The broker keeps the rest. A handler
  /// that still hangs at the deadline, by default in 10 s, is abandoned with `timed_out`.
  Result<void> stop() const;
  Result<void> stop(Deadline deadline) const;

 private:
  Consumer(Store store, std::shared_ptr<ConsumerThread> thread)
      : store_(std::move(store)), thread_(std::move(thread)) {}

  Store store_;
  std::shared_ptr<ConsumerThread> thread_;
};

}  // namespace stela
