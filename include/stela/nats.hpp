#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include <stela/base/broker.hpp>
#include <stela/transport/source.hpp>
#include <stela/transport/transport.hpp>

// NATS JetStream. Link `stela::nats`. A bad address, subject or setting is an error when the relay
// or consumer starts. A server that cannot be reached, or has no stream for the subject, is an
// outage.
namespace stela {

struct NatsOptions {
  /// For sending.
  ContentMode mode = ContentMode::structured;
  /// At most one of these three. The file is a .creds file, with a user's JWT and key.
  Credentials credentials{};
  Secret token{};
  std::string credentials_file{};
  Tls tls{};
  Timeouts timeouts{};
  /// If no JetStream stream takes the subject, make one of this name, in files and without limits.
  std::string create_stream{};
  /// The JetStream domain, where a leaf node has its own.
  std::string domain{};
  /// Send many events of a stream at once, each on condition that the one before it was stored.
  /// That pays where few streams are busy and nobody else writes to the JetStream stream. The
  /// condition is a header that stays on the message.
  bool pipeline = false;
  /// How many messages the server lets a source have unacknowledged.
  std::size_t max_unacknowledged = 4096;
  /// nats.c's own: name, ping_interval (ms), max_pings_out, io_buffer_size, write_deadline (ms),
  /// ip_resolution_order, inbox_prefix, tls_hostname, ciphers and cipher_suites.
  std::map<std::string, std::string> settings{};
};

/// Publishes to `subject` and waits for JetStream's acknowledgement. The server drops an event that
/// is repeated within its duplicate window, unless a replay sends it. `servers` is "HOST:PORT", or
/// several with commas between them.
std::shared_ptr<Transport> nats(std::string servers, std::string subject, NatsOptions options = {});

/// `subject` may have wildcards. A subject has no partitions, so to keep each stream in order one
/// member of a group gets all messages, and the others stand by to take over.
std::shared_ptr<Source> nats_source(std::string servers, std::string subject, Membership membership,
                                    NatsOptions options = {});

}  // namespace stela
