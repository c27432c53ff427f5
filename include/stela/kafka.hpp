#pragma once

#include <map>
#include <memory>
#include <string>

#include <stela/base/broker.hpp>
#include <stela/transport/source.hpp>
#include <stela/transport/transport.hpp>

// Link `stela::kafka`. A bad address, topic or setting is an error when the relay or consumer
// starts. A broker that cannot be reached, or lacks the topic, is an outage.
namespace stela {

struct KafkaOptions {
  /// For sending.
  ContentMode mode = ContentMode::structured;
  /// For SASL, whose mechanism is PLAIN unless the setting "sasl.mechanism" names another.
  Credentials credentials{};
  Tls tls{};
  Timeouts timeouts{};
  /// librdkafka's own, such as {"compression.type", "lz4"}. Those that could lose or reorder events
  /// are refused.
  std::map<std::string, std::string> settings{};
  /// The same, for such as "ssl.key.password".
  std::map<std::string, Secret> secret_settings{};
};

/// Publishes idempotently, and waits for all in-sync replicas. The key is the event's attribute
/// `partitionkey`, or else its stream, and chooses the partition as it does in Java clients.
/// `servers` is "HOST:PORT", or several with commas between them.
std::shared_ptr<Transport> kafka(std::string servers, std::string topic, KafkaOptions options = {});

/// A group shares out the topic's partitions. A member that must give one up first waits, for up to
/// `timeouts.answer`, until what it has handed over is acknowledged.
std::shared_ptr<Source> kafka_source(std::string servers, std::string topic, Membership membership,
                                     KafkaOptions options = {});

}  // namespace stela
