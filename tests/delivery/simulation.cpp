#include "delivery/simulation.hpp"

#include <set>
#include <stdexcept>

#include "delivery/records.hpp"

namespace stela::testing {

using delivery::Step;

Simulation::Simulation(DeliveryOptions options, BatchLimits limits, std::uint32_t seed)
    : options_(std::move(options)), limits_(limits), seed_(seed), shaper_(options_, "topic") {
  crash();
}

void Simulation::append(std::string_view streams) {
  for (const char letter : streams) {
    std::vector<Position>& stream = streams_[{letter}];
    stream.push_back(last() + 1);
    log_.push_back({{letter}, stream.size()});
  }
}

bool Simulation::step() {
  const Step next = machine_->next(last(), now_);
  std::chrono::nanoseconds took = std::chrono::microseconds(10);
  if (next.action == Step::Action::read) {
    fill(machine_->window());
    machine_->admit();
    shaper_.shape(machine_->window());
    machine_->begin(now_);
  } else if (next.action == Step::Action::send) {
    send(machine_->batch());
    machine_->report(now_);
  } else if (next.until == Deadline::max()) {
    return false;
  } else {
    took = next.until - now_.steady;
  }
  now_ = {now_.steady + took, now_.wall + took};
  return true;
}

void Simulation::run_until_drained() {
  const auto drained = [&, since = now_.steady] { return machine_->drained(last(), since, now_); };
  for (int steps = 0; !drained(); ++steps) {
    const bool is_stuck = !step() && !drained();
    if (is_stuck || steps == 100'000) throw std::runtime_error("the machine does not drain");
  }
}

void Simulation::run_for(std::chrono::nanoseconds duration) {
  const Deadline end = now_.steady + duration;
  while (now_.steady < end && step()) {
  }
}

void Simulation::save() {
  const delivery::Snapshot state = ledger().snapshot();
  saved_ = {.cursor = delivery::decode_cursor(encode(state.cursor)).value()};
  for (const delivery::Lane& lane : state.lanes) {
    saved_.lanes.push_back(delivery::decode_lane(encode(lane)).value());
  }
  ledger().mark_saved();
}

void Simulation::crash() { machine_.emplace(saved_, options_, limits_, ++seed_); }

void Simulation::restart() {
  machine_->interrupt(now_);
  save();
  crash();
}

std::vector<Position> Simulation::dead() {
  std::vector<Position> positions;
  for (const delivery::Lane& lane : ledger().snapshot().lanes) {
    if (lane.dead) positions.push_back(lane.position);
  }
  return positions;
}

std::vector<Position> Simulation::accepted() const {
  std::vector<Position> positions;
  for (const Sent& message : sent) {
    if (message.verdict == Verdict::accepted) positions.push_back(message.position);
  }
  return positions;
}

void Simulation::fill(delivery::Window& window) {
  window.stored.clear();
  if (window.lanes.empty()) {
    window.through = std::min(window.through, window.cursor + window.max_events);
    for (Position next = window.cursor + 1; next <= window.through; ++next) add(window, next);
  }
  for (delivery::LaneRead& lane : window.lanes) {
    const std::vector<Position>& stream = streams_[lane.stream];
    const auto has_more = [&] {
      return lane.end <= lane.last.value_or(stream.size()) &&
             stream[lane.end.value - 1] <= window.cursor;
    };
    for (; has_more() && lane.end < lane.first + 3; ++lane.end) {
      add(window, stream[lane.end.value - 1]);
      lane.end_position = stream[lane.end.value - 1] + 1;
    }
    lane.exhausted = !has_more();
  }
}

void Simulation::add(delivery::Window& window, Position position) {
  const Stored& event = log_[position.value - 1];
  window.stored.add({.position = position,
                     .stream = event.stream,
                     .version = event.version,
                     .type = "Tested",
                     .data = "0123456789"});
}

void Simulation::send(std::span<Message> batch) {
  const bool ordered = options_.ordering == Ordering::per_stream;
  std::set<std::string_view> seen;
  std::set<std::string_view> stopped;
  batches.emplace_back();
  for (Message& message : batch) {
    const EventView& event = message.event;
    if (!seen.insert(event.stream).second && ordered && !limits_.keeps_order) {
      throw std::runtime_error("a batch holds two events of one stream");
    }
    batches.back().push_back(event.position);
    if (ordered && stopped.contains(event.stream)) continue;
    message.outcome = answer ? answer(event) : Outcome::accepted();
    if (message.outcome.verdict != Verdict::accepted) stopped.insert(event.stream);
    sent.push_back({event.position, std::string(event.stream), event.version,
                    message.outcome.verdict, now_.steady});
  }
}

}  // namespace stela::testing
