#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>

#include "transports/nats/cursor.hpp"

namespace stela::nats_client {

/// A message of the stream, with what its acknowledgement subject says about it.
struct Delivery {
  Packet packet;
  std::uint64_t sequence = 0;
  /// The consumer's count of deliveries, this one included.
  std::uint64_t number = 0;
  Time time{};
  /// How many more the server had for the consumer.
  std::uint64_t remaining = 0;
  /// Where the server waits to hear that this one has been taken, before it sends more.
  std::string flow_subject{};
};

/// Makes what a consumer pushes to one connection a sequence that rises and has no holes.
class Feed {
 public:
  Feed(Connection& connection, const Attachment& attachment);

  /// An error means that a message went missing, and the source must attach again.
  Result<void> add(Packet packet);
  /// The next message, if one is ready.
  std::optional<Delivery> take();
  /// True once each time that all which the stream held at some moment has been taken.
  bool has_caught_up() { return std::exchange(has_caught_up_, false); }

 private:
  Result<void> add_signal(const Packet& packet);
  void note_end_passed();
  void end_gathering();
  void release_flow(const std::string& subject);

  Connection& connection_;
  Attachment attachment_;
  /// Redeliveries can come in any order, so nothing is ready until all of them are here.
  bool is_gathering_;
  bool has_caught_up_;
  std::optional<std::uint64_t> last_number_;
  std::uint64_t last_sequence_ = 0;
  std::deque<Delivery> waiting_;
};

}  // namespace stela::nats_client
