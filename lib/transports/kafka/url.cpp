#include "transport/url.hpp"

#include <stela/transport/url.hpp>

#include "transports/kafka/settings.hpp"

namespace stela {
namespace {

/// Parameters that are not Stela's are librdkafka's settings.
Result<kafka_client::Target> target_of(std::string_view text) {
  Url url = STELA_TRY(Url::parse(text));
  STELA_TRY(kafka_client::check_topic(url.path));
  KafkaOptions options;
  STELA_TRY(url.take_common(options));
  while (!url.parameters.empty()) {
    const std::string name = url.parameters.begin()->first;
    if (name.ends_with("_env") || name.ends_with("_file")) {
      const std::string setting = name.substr(0, name.rfind('_'));
      STELA_TRY(url.take(setting, options.secret_settings[setting]));
    } else {
      url.take(name, options.settings[name]);
    }
  }
  return kafka_client::Target{url.hosts, url.path, options};
}

Result<std::shared_ptr<Transport>> make_transport(std::string_view url) {
  const auto [servers, topic, options] = STELA_TRY(target_of(url));
  return kafka(servers, topic, options);
}

Result<std::shared_ptr<Source>> make_source(std::string_view url, const Membership& membership) {
  const auto [servers, topic, options] = STELA_TRY(target_of(url));
  return kafka_source(servers, topic, membership, options);
}

}  // namespace

UrlSchemes kafka_url_schemes() {
  return {{"kafka:", "kafka://HOST:PORT/TOPIC", make_transport, make_source, true}};
}

}  // namespace stela
