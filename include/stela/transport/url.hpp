#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <stela/base/broker.hpp>
#include <stela/base/result.hpp>
#include <stela/transport/source.hpp>
#include <stela/transport/transport.hpp>

namespace stela {

/// One kind of URL. A program passes in the kinds that it has linked, and may add its own.
struct UrlScheme {
  /// What the URL starts with, such as "kafka:".
  std::string_view prefix;
  /// Its whole form, for messages.
  std::string_view usage;
  /// Each receives the whole URL, and is null if the kind has no such thing. An error must not
  /// quote a secret.
  Result<std::shared_ptr<Transport>> (*transport)(std::string_view url) = nullptr;
  Result<std::shared_ptr<Source>> (*source)(std::string_view url, const Membership&) = nullptr;
  /// Whether the broker keeps what was read, so that a follower can start at the beginning.
  bool feeds_followers = false;
};

using UrlSchemes = std::vector<UrlScheme>;

/// "-" and "file:PATH".
UrlSchemes core_url_schemes();

// Each needs the target of its broker, such as `stela::kafka`.
UrlSchemes http_url_schemes();
UrlSchemes kafka_url_schemes();
UrlSchemes nats_url_schemes();
UrlSchemes rabbitmq_url_schemes();

/// The core's, and those of every broker that was built. It needs the target `stela::brokers`.
const UrlSchemes& all_url_schemes();

/// These connect to nothing, and an error never shows a password from the URL.
Result<std::shared_ptr<Transport>> transport_for(std::string_view url,
                                                 std::span<const UrlScheme> schemes);
Result<std::shared_ptr<Source>> source_for(std::string_view url, const Membership& membership,
                                           std::span<const UrlScheme> schemes);

/// The same, from only those schemes that feed followers.
Result<std::shared_ptr<Source>> follower_source_for(std::string_view url,
                                                    const Membership& membership,
                                                    std::span<const UrlScheme> schemes);

}  // namespace stela
