#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/broker.hpp>
#include <stela/transport/source.hpp>
#include <stela/transport/transport.hpp>

// Link `stela::http`. `open` reports a bad URL or option.
namespace stela {

struct WebhookOptions {
  ContentMode mode = ContentMode::structured;
  /// The most events in a request. Above 1, every request is a CloudEvents batch.
  std::size_t batch = 1;
  /// The most requests under way, each for other streams than the rest.
  std::size_t concurrency = 16;

  /// Signs requests as Standard Webhooks does: "whsec_" and base64. While a key is being replaced,
  /// give both with white space between them.
  Secret signing_secret{};
  /// Basic authentication, or else a bearer token.
  Credentials credentials{};
  Secret token{};
  /// Further headers. Any may hold a key, so each is a secret.
  std::map<std::string, Secret> headers{};
  Tls tls{};
  Timeouts timeouts{};
  /// libcurl's options that take a number or a string, named without "CURLOPT_", such as "proxy".
  std::map<std::string, std::string> settings{};
};

/// POSTs CloudEvents to `url`, and never follows a redirect. The URL's query is the receiver's, so
/// options that override `options` go in its fragment: "https://host/hook?key=1#batch=100". A topic
/// chosen for an event's type is another path on the same host.
std::shared_ptr<Transport> webhook(std::string_view url, WebhookOptions options = {});

struct HttpEndpointOptions {
  /// The address to listen on. "0.0.0.0" or "::" opens the endpoint to other machines.
  std::string host = "127.0.0.1";
  /// The only path that is served, and the topic of what comes in.
  std::string path = "/";

  /// A request must pass each of these that is set, or gets 401.
  Secret signing_secret{};
  Credentials credentials{};
  Secret token{};
  /// How far a signature's time may be from this machine's.
  std::chrono::milliseconds signature_tolerance{300'000};
  /// The endpoint's certificate and key. With a `ca_file`, senders need a certificate from it.
  Tls tls{};
  /// Whom the OPTIONS handshake admits. Empty: anyone.
  std::vector<std::string> allowed_origins{};

  /// A larger body gets 413. The default has room for the largest payload in base64.
  std::size_t max_body_bytes = 24 << 20;
  std::uint32_t max_connections = 256;
  /// A request whose events are not acknowledged by then gets 503.
  std::chrono::milliseconds acknowledge_timeout{20'000};
  std::chrono::milliseconds idle_timeout{60'000};
};

/// Takes binary, structured and batched CloudEvents. A request gets 204 once all its events are
/// acknowledged, and none of them is handed over unless all can be decoded. `open` binds the port.
std::shared_ptr<Source> http_endpoint(std::uint16_t port, HttpEndpointOptions options = {});
/// The same from a URL with options in its fragment: "http://0.0.0.0:8080/events#token_env=TOKEN".
Result<std::shared_ptr<Source>> http_endpoint_at(std::string_view url);

}  // namespace stela
