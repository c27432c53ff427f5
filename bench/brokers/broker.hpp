#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include <stela/transport/source.hpp>
#include <stela/transport/transport.hpp>

#include "harness/clock.hpp"

namespace stela::bench {

/// An event as a transport sends it by default, made before the clock starts.
struct BareMessage {
  std::string stream;
  std::string type;
  /// For the broker's message id.
  std::string identity;
  /// A structured CloudEvent.
  std::string body;
};

/// A real server on loopback. Failures are thrown.
class Broker {
 public:
  virtual ~Broker() = default;

  /// Begins a new, empty topic, which the other members then use.
  virtual void new_topic() = 0;

  /// With default options.
  virtual std::shared_ptr<Transport> transport() = 0;
  /// With the option that speeds up a single stream, where there is one.
  virtual std::shared_ptr<Transport> pipelined_transport() { return transport(); }
  /// Connects and sends with the client library alone, and waits for the same acknowledgements as
  /// the transport does.
  virtual void send_bare(std::span<const BareMessage> messages) = 0;
  /// How many messages the server has taken.
  virtual std::uint64_t messages_taken() = 0;

  /// Kills the server, and starts it again with its data after `outage`.
  virtual void interrupt(Seconds /*outage*/) { throw std::logic_error("it cannot be restarted"); }

  /// Gets what the next `transport` sends.
  virtual std::shared_ptr<Source> source() = 0;
};

struct BrokerKind {
  std::string_view name;
  std::unique_ptr<Broker> (*start)();
  /// Each enough for a few seconds.
  std::uint32_t backlog_events;
  std::uint32_t single_stream_events;
  /// 0 if the transport has no such option.
  std::uint32_t pipelined_events = 0;
};

// Each is defined in the file of its name, if its client library was found.
BrokerKind kafka_broker();
BrokerKind nats_broker();
BrokerKind rabbitmq_broker();
BrokerKind http_broker();

}  // namespace stela::bench
