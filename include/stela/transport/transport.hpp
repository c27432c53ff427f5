#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <stela/base/event.hpp>
#include <stela/base/result.hpp>

namespace stela {

enum class Verdict : std::uint8_t {
  unsent,       ///< Not tried, or interrupted. It spends no attempt and is offered again.
  accepted,     ///< The destination has it, durably if it can.
  failed,       ///< It may succeed later. It spends an attempt.
  rejected,     ///< The destination will never take it: a dead letter, unless it rejects all.
  unsendable,   ///< The transport itself refuses it, as for its size: always a dead letter.
  unavailable,  ///< The destination's trouble, not the event's. It spends no attempt.
  gone,         ///< The destination cannot come back, like a closed pipe. The relay stops.
};

/// What became of one message.
struct [[nodiscard]] Outcome {
  Verdict verdict = Verdict::unsent;
  /// Names the cause, for the operator.
  std::string error{};
  /// The destination asks that nothing at all be sent for this long.
  std::chrono::milliseconds retry_after{0};
  /// With `unavailable`: the destination is up, and may take other events.
  bool is_selective = false;

  static Outcome accepted() { return {Verdict::accepted}; }
  static Outcome failed(std::string why) { return {Verdict::failed, std::move(why)}; }
  static Outcome rejected(std::string why) { return {Verdict::rejected, std::move(why)}; }
  static Outcome unsendable(std::string why) { return {Verdict::unsendable, std::move(why)}; }
  static Outcome gone(std::string why) { return {Verdict::gone, std::move(why)}; }
  static Outcome unavailable(std::string why, std::chrono::milliseconds wait = {}) {
    return {Verdict::unavailable, std::move(why), wait};
  }
  /// The destination has no place for this event yet. It waits, and spends no attempt.
  static Outcome unroutable(std::string why) {
    return {Verdict::unavailable, std::move(why), {}, true};
  }
};

/// An event on its way out. `event` and `topic` are borrowed until `Transport::send` returns.
struct Message {
  const EventView& event;
  /// The topic chosen for the event's type, or else the transport's own.
  std::string_view topic{};
  /// For the transport to set.
  Outcome outcome{};
  /// 1, plus the attempts that the event has spent.
  std::uint32_t attempt = 1;
  /// An operator has asked for this event to be tried again.
  bool redriven = false;
};

/// Where a transport sends. A relay remembers it, and refuses another until it is retargeted.
struct Destination {
  /// Such as "file" or "kafka".
  std::string kind{};
  /// A topic, a subject or a file's path. It is stored and shown, so leave credentials out.
  std::string topic{};

  friend bool operator==(const Destination&, const Destination&) = default;
};

/// What one call of `Transport::send` may be given.
struct BatchLimits {
  std::size_t max_events = 1000;
  /// Of payloads. A larger event comes in a batch of its own.
  std::size_t max_bytes = 1 << 20;
  /// Whether a batch may hold several events of one stream. Set it only if they arrive in order,
  /// and a later one cannot land after an earlier one failed. Unless the relay has `topics`, such a
  /// destination is taken to be available to all streams or to none, so outages keep position
  /// order.
  bool keeps_order = false;
};

/// Who is about to use a transport.
struct Sender {
  std::string store_id{};
  /// Rises when the store's history may have forked.
  std::uint32_t store_epoch = 0;
  /// Empty for a relay. A replay has a new one each time, so that a broker which drops repeats can
  /// be made to take its events again.
  std::string replay_id{};
  /// See `StoreInfo`.
  Position forked_after{};
};

/// Carries events to a broker, a file or anything else. A relay calls it from one thread at a time.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual Destination destination() const = 0;
  virtual BatchLimits limits() const { return {}; }
  /// Whether stores may be built from what it carries. It is then sent an event of `skipped_type`
  /// for each that is skipped.
  virtual bool feeds_followers() const { return false; }

  /// Says why it could never send to `topic`, such as a malformed URL or name, and has no effect.
  /// Called before `open`, with its own topic and then with each of the relay's `topics`.
  virtual Result<void> check(std::string_view /*topic*/) const { return {}; }
  /// Called before the first send, to report a bad setting. A destination that is merely
  /// unreachable is no error here.
  virtual Result<void> open(const Sender& /*sender*/) { return {}; }

  /// Sends the batch, waits for the destination's answers and sets each message's outcome. Once
  /// `stop` is requested it should return soon, leaving the rest unsent. If it throws, the messages
  /// without an outcome have failed.
  virtual void send(std::span<Message> batch, std::stop_token stop) = 0;
};

/// Appends CloudEvents to `path` as JSON Lines, and syncs before it acknowledges. It removes a line
/// of its own that a crash left unfinished, and keeps all other content. Several relays or
/// processes may share one file, and a file that is moved away is created anew.
std::shared_ptr<Transport> file_transport(const std::string& path);

/// Writes CloudEvents to standard output as JSON Lines. In a pipe, a line is acknowledged once the
/// reader has taken it. A closed pipe stops the relay and raises no signal.
std::shared_ptr<Transport> stdout_transport();

/// A bounded queue within the process. When it is full the relay waits. Every member is
/// thread-safe.
class MemoryTransport final : public Transport {
 public:
  struct Received {
    RecordedEvent event;
    std::string topic;
  };

  explicit MemoryTransport(std::size_t max_events = 10'000, std::size_t max_bytes = 64 << 20);
  ~MemoryTransport() override;

  /// Removes the oldest event, waiting for one until `deadline`.
  std::optional<Received> receive(Deadline deadline);
  /// Removes all that is queued, without waiting.
  std::vector<Received> take();

  Destination destination() const override;
  BatchLimits limits() const override;
  void send(std::span<Message> batch, std::stop_token stop) override;

 private:
  struct Queue;
  std::unique_ptr<Queue> queue_;
};

}  // namespace stela
