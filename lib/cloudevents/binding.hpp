#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <stela/base/event.hpp>

namespace stela {

inline constexpr std::string_view structured_content_type = "application/cloudevents+json";
inline constexpr std::string_view batch_content_type = "application/cloudevents-batch+json";

/// How a protocol carries attributes in binary mode.
struct HeaderBinding {
  std::string_view prefix;
  bool percent_encoded = false;
  /// Whether the payload's type is an attribute like any other, and not the message's own.
  bool content_type_is_attribute = false;
};

inline constexpr HeaderBinding http_binding{"ce-", true};
inline constexpr HeaderBinding nats_binding{"ce-", true, true};
inline constexpr HeaderBinding kafka_binding{"ce_"};
/// CloudEvents binds only AMQP 1.0. These are its names, as headers of 0-9-1.
inline constexpr HeaderBinding amqp_binding{"cloudEvents_"};

struct Header {
  std::string_view name;
  std::string_view value;
};

/// A message of any protocol, borrowed.
struct WireMessage {
  std::span<const Header> headers{};
  /// Empty if there is none. Each protocol has its own place for it.
  std::string_view content_type{};
  std::string_view body{};
};

/// Whether the content type is that of an event or a batch, in any format.
bool is_cloudevents_type(std::string_view content_type);

/// Appends the event's identity as "TENANT/SOURCE/ID" in printable ASCII without dots, for a
/// broker's message id. Where that would pass `max_bytes`, at least 32, a hash replaces its end.
void append_identity(std::string& out, const EventView& event, std::size_t max_bytes = 255);

/// Appends 32 hexadecimal digits that stand for `bytes`.
void append_digest(std::string& out, std::string_view bytes);

}  // namespace stela
