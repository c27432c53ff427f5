#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <stela/transport/source.hpp>

#include "base/event_content.hpp"
#include "cloudevents/binding.hpp"
#include "cloudevents/event_reader.hpp"

namespace stela {

/// What the broker says about a message.
struct Arrival {
  std::string_view topic{};
  /// Its place, if that is the same on each delivery. It tells equal undecodable messages apart.
  std::uint32_t partition = 0;
  std::uint64_t offset = 0;
  /// When the broker took it; unset means now. It is the commit time of the events, and the time
  /// of those that have none.
  std::optional<Time> time{};
};

/// Makes events of messages. One thread at a time may use it.
class MessageDecoder {
 public:
  explicit MessageDecoder(HeaderBinding binding) : binding_(binding) {}

  /// Calls `accept` for each event of a structured, binary or batched message, until it returns
  /// false. Headers without the binding's prefix are ignored. A message with neither the content
  /// type nor the headers of a CloudEvent is tried as a structured one.
  ///
  /// What is no CloudEvent, be it the message or one element of a batch, comes as an event of
  /// `undecodable_type` that any store can take, alone in its stream.
  void decode(const WireMessage& message, const Arrival& arrival, Visitor<const Inbound&> accept);

 private:
  struct Call;

  void decode_batch(const Call& call);
  /// Whether `specversion` is among the attributes that it has found.
  bool gather_attributes(const WireMessage& message);
  Result<void> read_binary(const WireMessage& message);
  bool hand_over(const Call& call, std::string_view body, const Result<void>& read);
  void make_undecodable(const Call& call, std::string_view body);

  HeaderBinding binding_;
  CloudEventReader reader_;
  IncomingEvent incoming_;
  EventViewer viewer_;
  std::vector<JsonMember> attributes_;
  std::string attribute_text_;
};

}  // namespace stela
