#include "delivery/traced_send.hpp"

#include <vector>

#include "store/spans.hpp"

namespace stela::delivery {

std::string_view span_error(const Outcome& outcome) {
  if (outcome.verdict == Verdict::accepted) return {};
  return outcome.error.empty() ? std::string_view("it was not accepted") : outcome.error;
}

void send_traced(const std::shared_ptr<Tracer>& tracer, std::span<Message> batch,
                 Visitor<std::span<Message>> send) {
  // Each of these borrows from the one before, so none may move.
  std::vector<OpenSpan> spans;
  std::vector<EventView> events;
  std::vector<Message> stamped;
  spans.reserve(batch.size());
  events.reserve(batch.size());
  stamped.reserve(batch.size());
  for (const Message& message : batch) {
    EventView& event = events.emplace_back(message.event);
    spans
        .emplace_back(tracer, SpanKind::publish, message.topic, event.context, &message.event,
                      message.attempt)
        .stamp(event.context);
    stamped.push_back({event, message.topic, {}, message.attempt, message.redriven});
  }
  send(stamped);
  for (std::size_t index = 0; index < batch.size(); ++index) {
    batch[index].outcome = std::move(stamped[index].outcome);
    spans[index].end(span_error(batch[index].outcome));
  }
}

}  // namespace stela::delivery
