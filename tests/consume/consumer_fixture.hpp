#pragma once

#include <atomic>
#include <memory>

#include <stela/consume/consumer.hpp>

#include "consume/fixture.hpp"
#include "consume/queue.hpp"

namespace stela::testing {

/// A message whose id and payload are its number, as are its position and its time in seconds.
inline EventView numbered(std::string_view number, std::string_view stream) {
  const std::int64_t value = std::stoll(std::string(number));
  return {.position = static_cast<std::uint64_t>(value),
          .stream = stream,
          .version = 1,
          .type = "Ordered",
          .data = number,
          .id = EventIdView(number),
          .time = seconds_after_epoch(value),
          .source = "urn:orders"};
}

inline void bill(const EventView& event, UnitOfWork& work) {
  work.append("bills", Expect::any, event_with(std::string(event.data)));
}

struct ConsumerFixture {
  std::atomic<Time> now = seconds_after_epoch(1000);
  Store store = memory_store({.clock = [this] { return now.load(); }});
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  std::atomic<bool> is_mended = false;

  /// One message for each letter, in the stream of that name.
  void push(int first, std::string_view streams) const {
    for (const char letter : streams) queue->push(numbered(std::to_string(first++), {&letter, 1}));
  }

  Handler failing_on(std::string poison, Outcome outcome = Outcome::failed("poison")) {
    return [this, poison = std::move(poison), outcome = std::move(outcome)](const EventView& event,
                                                                            UnitOfWork& work) {
      bill(event, work);
      return event.data == poison && !is_mended ? outcome : Outcome::accepted();
    };
  }

  Consumer start(Handler handler, const ConsumerOptions& options = {.retry = quick_retries}) const {
    return Consumer::start(store, "billing", queue, std::move(handler), options).value();
  }

  RelayStatus consume(Handler handler) const {
    return start(std::move(handler)).drain(patiently())->inboxes.at(0);
  }

  Texts bills() const { return payloads(events_in(store, "bills")); }

  int rows_in(std::string_view table) const {
    int rows = 0;
    store.scan(table, {}, [&](std::string_view, std::string_view) { ++rows; }).value();
    return rows;
  }
};

inline std::vector<Publication> parked_in(const Outbox& inbox) {
  std::vector<Publication> parked;
  inbox.list([&](const Publication& message) { parked.push_back(message); }).value();
  return parked;
}

}  // namespace stela::testing
