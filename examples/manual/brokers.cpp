// The snippets of the brokers' pages and followers.md. They need a broker, so they are only
// compiled.

#include <stela/http.hpp>
#include <stela/kafka.hpp>
#include <stela/nats.hpp>
#include <stela/rabbitmq.hpp>
#include <stela/stela.hpp>

void use_kafka(const stela::Store& store) {
  auto transport = stela::kafka("localhost:9092", "orders");
  auto relay = stela::Relay::start(store, "billing", transport).value();

  auto source =
      stela::kafka_source("localhost:9092", "orders", stela::Membership::group("billing"));
}

void use_nats(const stela::Store& store) {
  auto transport = stela::nats("localhost:4222", "orders", {.create_stream = "ORDERS"});
  auto relay = stela::Relay::start(store, "billing", transport).value();

  auto source = stela::nats_source("localhost:4222", "orders", stela::Membership::group("billing"));
}

void use_rabbitmq(const stela::Store& store) {
  const char* url = "amqp://localhost/?exchange=orders";
  auto relay = stela::Relay::start(store, "billing", stela::rabbitmq(url)).value();

  auto source = stela::rabbitmq_source(url, stela::Membership::group("billing"));
}

void use_http(const stela::Store& store) {
  const auto key = stela::Secret::from_env("HOOK_SECRET");
  auto hook = stela::webhook("https://billing.example/events", {.signing_secret = key});
  auto relay = stela::Relay::start(store, "billing", hook).value();

  auto source = stela::http_endpoint(8080, {.path = "/events", .signing_secret = key});
}

void keep_a_replica(const stela::Store& replica, const std::stop_token& stop) {
  auto source = stela::kafka_source("localhost:9092", "orders", stela::follower_group(replica));
  stela::follow(replica, source, {.stop = stop}).value();  // runs on this thread
}
