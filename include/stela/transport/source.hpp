#pragma once

#include <cstdint>
#include <stop_token>
#include <string_view>

#include <stela/base/event.hpp>
#include <stela/base/result.hpp>
#include <stela/base/types.hpp>
#include <stela/transport/transport.hpp>

namespace stela {

/// A message's number among those that one `Source::run` has handed over: 1, 2, 3.
using Receipt = Ordinal<struct ReceiptSequence>;

/// The type of the event that stands for a message which is no CloudEvent. Its payload is the
/// message's body.
inline constexpr std::string_view undecodable_type = "stela.undecodable";

/// A message on its way in, borrowed until `Intake::accept` returns.
struct Inbound {
  /// Its stream, version and position are the sender's. From a sender that is no Stela store, the
  /// stream is the subject or else the source, and the two numbers are 0.
  const EventView& event;
  std::string_view topic{};
  /// The store that sent it, if it said so.
  std::string_view store_id{};
  std::uint32_t store_epoch = 0;
  /// Why the message could not be decoded. If set, `event` is of `undecodable_type`.
  std::string_view error{};
  /// The sending store's `StoreInfo::forked_after`.
  Position forked_after{};
};

/// Where a source hands its messages. Every member is thread-safe, and returns at once.
class Intake {
 public:
  /// While this is false, a source should fetch no more. It turns true just before an
  /// acknowledgement.
  virtual bool has_room() const = 0;
  virtual Receipt accept(const Inbound& message) = 0;

  /// Everything that the broker held when `run` began, or at some time since, has been accepted.
  virtual void caught_up() = 0;
  /// Why the broker cannot be reached at present. Empty once it can again.
  virtual void set_trouble(std::string_view why) = 0;

 protected:
  ~Intake() = default;
};

/// Brings messages from a broker or anything else, each at least once and each stream in order.
/// One consumer at a time may use it.
class Source {
 public:
  virtual ~Source() = default;

  /// What it reads from.
  virtual Destination origin() const = 0;

  /// Called before `run`, to report a bad setting. A broker that is merely unreachable is no error.
  virtual Result<void> open() { return {}; }

  /// Hands over messages until `stop` is requested, reconnecting without end. It then passes on
  /// the acknowledgements that it has been given, and returns. The broker will deliver the other
  /// messages again. It fails only if it can never go on.
  virtual Result<void> run(Intake& intake, std::stop_token stop) = 0;

  /// Every message up to `through` is safely handled or stored, so the broker may forget them. It
  /// is called from any thread, with rising numbers, and must not block.
  virtual void acknowledge(Receipt through) = 0;
};

}  // namespace stela
