#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/broker.hpp>
#include <stela/base/event.hpp>

#include "cloudevents/binding.hpp"
#include "cloudevents/trace_headers.hpp"

namespace stela {

/// Makes messages of events, with no allocation once its buffers are warm. One thread at a time may
/// use it.
class MessageEncoder {
 public:
  MessageEncoder(HeaderBinding binding, ContentMode mode) : binding_(binding), mode_(mode) {}

  /// From now on each message says which store sent it, as a follower must know.
  void name_sender(std::string_view store_id, std::uint32_t store_epoch,
                   Position forked_after = {});

  /// The message borrows from `event`, and from the encoder until the next call. A zero byte
  /// follows the content type, unless it is empty, and each header's name and value. An event whose
  /// own payload is a CloudEvent is always structured, since receivers would take it for that one.
  WireMessage encode(const EventView& event);

 private:
  HeaderBinding binding_;
  ContentMode mode_;
  std::string sender_;
  /// A structured body, or the names and values of the headers.
  std::string text_;
  /// Where each name and each value ends in `text_`.
  std::vector<std::size_t> ends_;
  std::vector<Header> headers_;
  TraceHeaders trace_headers_;
  std::string content_type_;
};

}  // namespace stela
