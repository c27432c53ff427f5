#pragma once

#include <stela/consume/consumer.hpp>
#include <stela/relay/replay.hpp>

#include "support/brokers.hpp"

namespace stela::testing {

/// Runs a real consumer over a source, through a failing handler, a restart and a replay, and
/// requires that each event has its effect once and in order.
inline void require_effects_once(const std::function<std::shared_ptr<Transport>()>& make_transport,
                                 const std::function<std::shared_ptr<Source>()>& make_source) {
  constexpr std::size_t events = 400;
  const Publishing sender;
  const TempFolder folder;
  const Store store = open_store(folder);
  const Handler copy = [](const EventView& event, UnitOfWork& work) {
    if (event.position == 7 && work.attempt() == 1) throw std::runtime_error("not yet");
    work.append(event.stream, Expect::any, event_with(std::string(event.data)));
  };
  const auto start = [&] {
    const ConsumerOptions options{.retry = {.first_delay = std::chrono::milliseconds(20)}};
    return Consumer::start(store, "copy", make_source(), copy, options).value();
  };

  sender.append(events, 10);
  const Relay relay = sender.start(make_transport());
  Consumer consumer = start();
  store.wait_for(events / 4, patiently()).value();
  REQUIRE(consumer.stop(patiently()));
  consumer = start();
  REQUIRE(relay.drain(patiently()).value().undelivered() == 0);
  REQUIRE(relay.stop());
  REQUIRE(replay(sender.store, make_transport()).value().undelivered == 0);

  // Each stream's last event comes behind the replay, so it shows when that has been handled.
  sender.append(10, 10);
  sender.publish(make_transport());
  store.wait_for(events + 10, patiently()).value();
  const ConsumerStatus status = consumer.drain(patiently()).value();
  CHECK(status.received >= events + 10);
  CHECK(status.inboxes.at(0).undelivered() == 0);
  for (int number = 0; number < 10; ++number) {
    const std::string stream = "order-" + std::to_string(number);
    CHECK(payloads(events_in(store, stream)) == payloads(events_in(sender.store, stream)));
  }
}

}  // namespace stela::testing
