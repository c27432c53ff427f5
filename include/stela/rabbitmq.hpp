#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <stela/base/broker.hpp>
#include <stela/transport/source.hpp>
#include <stela/transport/transport.hpp>

// Link `stela::rabbitmq`. A topic is an exchange, and URLs have the form
// amqp[s]://[USER[:PASSWORD]@]HOST[:PORT][,HOST[:PORT]]...[/VHOST][?exchange=NAME&...]
// What a URL says overrides the options. `open` reports a bad URL or option.
namespace stela {

/// Arguments or properties, passed to the broker as they are.
using AmqpTable = std::map<std::string, std::variant<std::string, std::int64_t, bool>>;

/// rabbitmq-c's own settings.
struct AmqpClient {
  /// A connection that is silent for twice as long is dead. 0 turns heartbeats off.
  std::chrono::seconds heartbeat{30};
  /// A message's headers must fit in one frame. The broker may lower it.
  std::uint32_t frame_max = 131'072;
  /// Such as "connection_name".
  AmqpTable properties{};
};

struct RabbitMqOptions {
  std::string exchange{};
  ContentMode mode = ContentMode::structured;
  /// Empty: each event's type.
  std::string routing_key{};
  /// Counts an event that no queue takes as published, which loses it. Otherwise it waits.
  bool allow_unroutable = false;
  /// Creates a missing exchange, as a durable one of type topic.
  bool declare = true;

  /// None: the certificate if there is one, or else "guest".
  Credentials credentials{};
  Tls tls{};
  Timeouts timeouts{};
  AmqpClient client{};
};

/// Publishes persistent messages, and waits for the broker's confirms. While it is connected, a
/// thread of its own keeps up heartbeats.
std::shared_ptr<Transport> rabbitmq(std::string_view url, RabbitMqOptions options = {});

struct RabbitMqSourceOptions {
  std::string exchange{};
  /// Patterns of the routing keys to receive.
  std::vector<std::string> bindings{"#"};
  /// A group's queue. Empty: "GROUP@EXCHANGE".
  std::string queue{};
  /// Such as {"x-queue-type", "quorum"}.
  AmqpTable queue_arguments{};
  /// Creates and binds the exchange and the queue. Without it, a group's queue must exist, with
  /// "x-single-active-consumer" if the group has several sources.
  bool declare = true;
  /// The most messages that may be unacknowledged.
  std::uint16_t max_unacknowledged = 1000;
  /// How long a broadcast source's queue outlives a lost connection.
  std::chrono::milliseconds broadcast_expiry{300'000};

  Credentials credentials{};
  Tls tls{};
  Timeouts timeouts{};
  AmqpClient client{};
};

/// A group shares a durable queue, which gets what is published from its creation on. To keep each
/// stream in order, one of its sources at a time receives, and the next takes over when that one
/// goes. A broadcast source has a queue of its own.
std::shared_ptr<Source> rabbitmq_source(std::string_view url, const Membership& membership,
                                        RabbitMqSourceOptions options = {});

}  // namespace stela
