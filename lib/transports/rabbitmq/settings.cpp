#include "transports/rabbitmq/settings.hpp"

#include <absl/strings/str_split.h>

#include <stela/transport/url.hpp>

#include "base/event_rules.hpp"
#include "transport/broker_options.hpp"
#include "transports/rabbitmq/amqp.hpp"

namespace stela::amqp {
namespace {

Error refuse(std::string_view why) { return make_error(ErrorCode::bad_input, "{}", why); }

Result<void> check_table(std::string_view what, const AmqpTable& table) {
  for (const auto& [name, value] : table) STELA_TRY(check_short(what, name));
  return {};
}

Result<void> check_client(const AmqpClient& client) {
  if (client.heartbeat.count() < 0 || client.heartbeat.count() > UINT16_MAX) {
    return refuse("the heartbeat must be from 0 to 65535 s");
  }
  if (client.frame_max < 8192 || client.frame_max > 16 << 20) {
    return refuse("frame_max must be from 8192 to 16777216");
  }
  return check_table("name of a client property", client.properties);
}

Result<void> take_client(Url& url, AmqpClient& client) {
  std::chrono::milliseconds heartbeat = client.heartbeat;
  STELA_TRY(url.take("heartbeat", heartbeat));
  client.heartbeat = std::chrono::ceil<std::chrono::seconds>(heartbeat);
  STELA_TRY(url.take("frame_max", client.frame_max));
  std::string name;
  url.take("connection_name", name);
  if (!name.empty()) client.properties["connection_name"] = name;
  return check_client(client);
}

/// Takes what publishing and consuming share, which must be all that is left.
template <class Options>
Result<Access> take_access(Url& url, Options& options) {
  if (url.scheme != "amqp" && url.scheme != "amqps") {
    return refuse("the URL must start with amqp:// or amqps://");
  }
  url.take("exchange", options.exchange);
  STELA_TRY(url.take("declare", options.declare));
  STELA_TRY(url.take_common(options));
  STELA_TRY(take_client(url, options.client));
  STELA_TRY(url.check_all_taken());
  if (options.exchange.empty()) return refuse("the amqp URL needs ?exchange=NAME");
  STELA_TRY(check_exchange_name(options.exchange));

  const std::string vhost = url.path.empty() ? "/" : url.path;
  STELA_TRY(check_name("virtual host", vhost));
  STELA_TRY(check_short("virtual host", vhost));
  options.tls.enabled |= url.scheme == "amqps";
  for (Endpoint& endpoint : url.endpoints) {
    if (endpoint.port == 0) endpoint.port = options.tls.in_use() ? 5671 : 5672;
  }
  return Access{url.endpoints,    vhost,         options.credentials, options.tls,
                options.timeouts, options.client};
}

Result<void> name_queue(const Membership& membership, RabbitMqSourceOptions& options) {
  STELA_TRY(check_option(membership));
  if (membership.kind() == Membership::Kind::since) {
    return refuse("RabbitMQ keeps no messages to read again from a time");
  }
  if (membership.kind() == Membership::Kind::broadcast) {
    if (!options.queue.empty()) return refuse("a broadcast source names its queue itself");
    if (options.broadcast_expiry.count() < 1) return refuse("broadcast_expiry must be positive");
    return {};
  }
  if (options.queue.empty()) options.queue = membership.group_name() + '@' + options.exchange;
  STELA_TRY(check_name("queue's name", options.queue));
  return check_short("queue's name", options.queue);
}

Result<std::shared_ptr<Transport>> make_transport(std::string_view url) {
  RabbitMqOptions options;
  STELA_TRY(resolve(url, options));
  return rabbitmq(url);
}

Result<std::shared_ptr<Source>> make_source(std::string_view url, const Membership& membership) {
  RabbitMqSourceOptions options;
  STELA_TRY(resolve(url, membership, options));
  return rabbitmq_source(url, membership);
}

}  // namespace

Result<void> check_exchange_name(std::string_view name) {
  STELA_TRY(check_name("exchange's name", name));
  return check_short("exchange's name", name);
}

Result<Access> resolve(std::string_view url, RabbitMqOptions& options) {
  Url parsed = STELA_TRY(Url::parse(url));
  parsed.take("routing_key", options.routing_key);
  STELA_TRY(parsed.take("allow_unroutable", options.allow_unroutable));
  STELA_TRY(check_short("routing_key", options.routing_key));
  return take_access(parsed, options);
}

Result<Access> resolve(std::string_view url, const Membership& membership,
                       RabbitMqSourceOptions& options) {
  Url parsed = STELA_TRY(Url::parse(url));
  std::string bindings;
  std::string queue_type;
  parsed.take("bindings", bindings);
  parsed.take("queue", options.queue);
  parsed.take("queue_type", queue_type);
  STELA_TRY(parsed.take("max_unacknowledged", options.max_unacknowledged));
  STELA_TRY(parsed.take("broadcast_expiry", options.broadcast_expiry));
  Access access = STELA_TRY(take_access(parsed, options));

  if (!bindings.empty()) options.bindings = absl::StrSplit(bindings, ',');
  if (options.bindings.empty()) return refuse("the source has no bindings, so nothing would come");
  for (const std::string& binding : options.bindings) STELA_TRY(check_short("binding", binding));
  if (!queue_type.empty()) {
    if (queue_type != "classic" && queue_type != "quorum") {
      return refuse("the URL's parameter queue_type must be classic or quorum");
    }
    options.queue_arguments["x-queue-type"] = queue_type;
  }
  // Since RabbitMQ 4.0, a quorum queue drops what 20 consumers in a row have left unacknowledged.
  if (const auto type = options.queue_arguments.find("x-queue-type");
      type != options.queue_arguments.end() && type->second == AmqpTable::mapped_type("quorum")) {
    options.queue_arguments.try_emplace("x-delivery-limit", std::int64_t{INT32_MAX});
  }
  STELA_TRY(check_table("name of a queue argument", options.queue_arguments));
  if (options.max_unacknowledged == 0) return refuse("max_unacknowledged must be at least 1");
  STELA_TRY(name_queue(membership, options));
  return access;
}

}  // namespace stela::amqp

namespace stela {

UrlSchemes rabbitmq_url_schemes() {
  constexpr std::string_view usage = "amqp://USER:PASSWORD@HOST:PORT/VHOST?exchange=NAME";
  return {{"amqp:", usage, amqp::make_transport, amqp::make_source},
          {"amqps:", usage, amqp::make_transport, amqp::make_source}};
}

}  // namespace stela
