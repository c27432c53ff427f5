#include "data/appends.hpp"

#include <numeric>
#include <utility>

namespace stela::bench {
namespace {

constexpr std::uint64_t history_seed = 1;
constexpr std::uint64_t first_traffic_seed = 2;

void compose(Append& append, StreamNumber stream, Version expected, std::uint32_t events,
             Payloads& payloads) {
  append.stream_number = stream;
  append.stream = stream_name(stream);
  append.expected = expected;
  append.events.resize(events);
  for (auto& event : append.events) payloads.fill(event);
}

}  // namespace

std::string stream_name(StreamNumber stream) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string name = "order-00000000";
  // An odd factor maps distinct numbers to distinct names.
  std::uint32_t bits = stream * 0x9e3779b1U;
  for (auto digit = name.rbegin(); bits != 0; ++digit, bits >>= 4) *digit = digits[bits % 16];
  return name;
}

Traffic::Traffic(TrafficShape shape)
    : shape_(shape),
      random_(first_traffic_seed + shape.first_stream),
      payloads_(random_.next(), shape.event),
      events_appended_(shape.streams) {}

bool Traffic::next(Append& append) {
  const auto picked = random_.below(shape_.streams);
  auto& appended = events_appended_[picked];
  compose(append, shape_.first_stream + picked, shape_.first_version + appended,
          shape_.events_per_commit, payloads_);
  appended += shape_.events_per_commit;
  return true;
}

History::History(HistoryShape shape)
    : shape_(shape),
      random_(history_seed),
      payloads_(random_.next(), {.size = shape.payloads}),
      order_(shape.streams) {
  std::iota(order_.begin(), order_.end(), 0);
}

bool History::next(Append& append) {
  if (events_ == shape_.events()) return false;
  const auto round = commits_ / shape_.streams;
  const auto turn = commits_++ % shape_.streams;
  std::swap(order_[turn], order_[turn + random_.below(shape_.streams - turn)]);
  compose(append, order_[turn], round * shape_.events_per_commit, shape_.events_per_commit,
          payloads_);
  for (auto& event : append.events) {
    if (++events_ * rare_events % shape_.events() < rare_events) {
      event.type = rare_type;
      event.tags.emplace_back(rare_tag);
    }
  }
  return true;
}

}  // namespace stela::bench
