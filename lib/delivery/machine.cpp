#include "delivery/machine.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace stela::delivery {
namespace {

constexpr std::size_t lanes_per_window = 256;

bool may_overlap(BatchLimits limits, Ordering ordering) {
  return limits.keeps_order || ordering == Ordering::none;
}

/// Where a batch takes one event of each stream, it takes several batches' worth to fill one.
std::size_t window_events(BatchLimits limits, Ordering ordering) {
  const std::size_t batch = std::clamp<std::size_t>(limits.max_events, 32, 1 << 16);
  if (may_overlap(limits, ordering)) return batch;
  return std::max(batch, std::min<std::size_t>(8 * batch, 1000));
}

bool has_verdict(const Message& message, Verdict verdict) {
  return message.outcome.verdict == verdict;
}

/// Whether the outcome says something about the event or the destination that should be kept.
bool was_declined(const Message& message) {
  return !has_verdict(message, Verdict::accepted) && !has_verdict(message, Verdict::unsent) &&
         !has_verdict(message, Verdict::gone);
}

/// An event that became several messages is delivered only once all of them are.
void overrule_late_skips(Ledger& ledger, std::span<const Parcel> parcels, Time now) {
  for (const Settlement& skip : ledger.fresh_skips()) {
    auto parts = parcels | std::views::filter([&](const Parcel& parcel) {
                   const EventView& event = *parcel.event;
                   return event.version == skip.first && event.stream == skip.stream &&
                          event.context.tenant == skip.tenant;
                 });
    if (!parts.empty() && std::ranges::all_of(parts, &Parcel::accepted)) {
      ledger.overrule(skip, parts.front().event->position, now);
    }
  }
}

}  // namespace

Machine::Machine(Snapshot snapshot, const DeliveryOptions& options, BatchLimits limits,
                 std::uint32_t seed)
    : ledger_(std::move(snapshot)),
      judge_(ledger_, options.retry, seed),
      batcher_(limits, may_overlap(limits, options.ordering)),
      ordering_(options.ordering),
      is_single_sequence_(limits.keeps_order && options.topics.empty()),
      max_lanes_(options.max_blocked_streams) {
  window_.max_events = least_window_events_ = window_events(limits, ordering_);
  window_.max_bytes = std::clamp<std::size_t>(limits.max_bytes, 4 << 20, 64 << 20);
}

Step Machine::next(Position last, Moment now) {
  if (window_open_ && !ledger_.cursor().paused && !ledger_.has_outdated_reads()) {
    batch_parcels_ = batcher_.next();
    batch_.clear();
    for (const std::uint32_t index : batch_parcels_) {
      batch_.push_back({*window_.parcels[index].event, window_.parcels[index].topic});
      if (!window_.lanes.empty()) add_history(batch_.back());
    }
    if (!batch_.empty()) return {Step::Action::send};
  }
  interrupt(now);
  ledger_.begin_reading();
  return plan(last, now);
}

Step Machine::plan(Position last, Moment now) {
  const bool has_new_events = ledger_.cursor().position < last && has_room();
  const auto& schedule = ledger_.schedule();
  if (ledger_.cursor().paused) return {Step::Action::wait};
  if (!has_new_events && schedule.empty()) {
    judge_.idle();
    return {Step::Action::wait};
  }
  if (now.steady < judge_.quiet_until()) return {Step::Action::wait, judge_.quiet_until()};

  const bool lane_is_due = !schedule.empty() && (*schedule.begin())->due <= now.steady;
  if (!lane_is_due || !has_new_events) owed_to_lanes_ = {};
  window_.lanes.clear();
  window_.solo = false;
  if (judge_.in_outage()) {
    plan_probe(has_new_events);
  } else if (lane_is_due && owed_to_lanes_.count() >= 0) {
    plan_due_lanes(now);
  } else if (!has_new_events) {
    return {Step::Action::wait, (*schedule.begin())->due};
  }
  window_.cursor = ledger_.cursor().position;
  window_.through = last;
  window_planned_ = now.steady;
  return {Step::Action::read};
}

// A stream that has not been tried is the likeliest to show that the destination is well.
void Machine::plan_probe(bool has_new_events) {
  window_.solo = true;
  const auto& schedule = ledger_.schedule();
  const auto longest_untried = std::ranges::min_element(schedule, {}, &Lane::tried_at);
  if (longest_untried == schedule.end()) return;
  if (!has_new_events || !(*longest_untried)->troubled()) plan_lane(**longest_untried);
}

// An event that was refused goes alone, so that it cannot fail a batch of others.
void Machine::plan_due_lanes(Moment now) {
  const std::size_t most = std::min(lanes_per_window, window_.max_events);
  for (const Lane* lane : ledger_.schedule()) {
    const bool alone = lane->standing != Standing::clear;
    if (lane->due > now.steady || (alone && !window_.lanes.empty())) return;
    plan_lane(*lane);
    window_.solo = alone;
    if (alone || window_.lanes.size() == most) return;
  }
}

void Machine::plan_lane(const Lane& lane) {
  window_.lanes.push_back({.key = lane.key(),
                           .tenant = lane.tenant,
                           .stream = lane.stream,
                           .first = lane.version,
                           .last = lane.single ? std::optional(lane.version) : std::nullopt,
                           .end = lane.version,
                           .end_position = lane.position});
}

void Machine::admit() {
  const bool may_be_held = window_.lanes.empty() && ledger_.lane_count() != 0;
  window_.parcels.clear();
  for (const EventView& event : window_.stored.events()) {
    if (may_be_held) {
      make_lane_key(key_, event.context.tenant, event.stream);
      if (ledger_.find(key_) != nullptr) continue;
    }
    const Lane* lane = window_.lanes.empty() || !ledger_.cursor().announces_skips
                           ? nullptr
                           : lane_starting_at(event);
    window_.parcels.push_back({.event = &event, .skipped = lane != nullptr && lane->skipped});
  }
}

void Machine::begin(Moment now) {
  window_open_ = true;
  first_unaccepted_ = 0;
  reached_ = {};
  batcher_.start(std::span(window_.parcels).first(window_.sendable));
  if (window_.fault) {
    batch_.clear();
    batch_.push_back({.event = *window_.parcels.front().event, .outcome = *window_.fault});
    settle_trouble(now);
  }
}

void Machine::report(Moment now) {
  std::size_t accepted = 0;
  for (std::size_t index = 0; index < batch_.size(); ++index) {
    if (!has_verdict(batch_[index], Verdict::accepted)) continue;
    window_.parcels[batch_parcels_[index]].accepted = true;
    reached_ = std::max(reached_, batch_[index].event.position);
    ++accepted;
  }
  overrule_late_skips(ledger_, window_.parcels, now.wall);
  delivered_ += accepted;
  if (accepted < batch_.size()) {
    settle_trouble(now);
    return;
  }
  judge_.accepted(accepted);
  judge_.batch_ended(now);
  const auto& parcels = window_.parcels;
  while (first_unaccepted_ < parcels.size() && parcels[first_unaccepted_].accepted) {
    ++first_unaccepted_;
  }
  if (first_unaccepted_ == window_.sendable) {
    resize_window(now);
    interrupt(now);
  } else if (window_.lanes.empty()) {
    ledger_.move_cursor(parcels[first_unaccepted_].event->position - 1, now.wall);
  }
}

// A backlog is read faster in larger windows. But lanes wait for a window to end, and a failure
// wastes the rest of it, so they grow only while all is accepted quickly.
void Machine::resize_window(Moment now) {
  constexpr std::size_t most_events = 1000;  // more would leave the processor's cache
  constexpr std::chrono::milliseconds quickly(20);
  if (now.steady - window_planned_ > quickly) {
    window_.max_events = least_window_events_;
  } else if (window_.stored.events().size() == window_.max_events) {
    window_.max_events =
        std::max(window_.max_events, std::min(2 * window_.max_events, most_events));
  }
}

void Machine::interrupt(Moment now) {
  if (window_open_) end_window(reached_, now);
}

bool Machine::drained(Position target, Deadline since, Moment now) const {
  if (ledger_.cursor().paused) return true;
  if (ledger_.cursor().position < target && has_room()) return false;
  return std::ranges::all_of(ledger_.schedule(), [&](const Lane* lane) {
    // Even a lane past the target must end, if the cursor is waiting for room.
    const bool matters = lane->position <= target || ledger_.cursor().position < target;
    return !matters || (lane->tried_at > since && judge_.hopeless(*lane, now));
  });
}

void Machine::settle_trouble(Moment now) {
  window_.max_events = least_window_events_;
  // Of the events that found the destination unavailable, one is enough to move the cursor to
  // another stream for the next probe. The rest stay ahead of it, where they cost nothing. In a
  // single sequence, such as a file, another stream would fare no better, and only get out of
  // order.
  Position tried = reached_;
  const Outcome* unavailable = nullptr;
  for (const Message& message : batch_) {
    if (!was_declined(message)) continue;
    judge_.hold_off(message.outcome.retry_after, now);
    // A run of new events that have no route must not keep those behind it waiting for probes.
    if (message.outcome.is_selective && window_.lanes.empty()) {
      judge_.reached();
    } else if (has_verdict(message, Verdict::unavailable) &&
               (std::exchange(unavailable, &message.outcome) != nullptr || is_single_sequence_)) {
      continue;
    }
    tried = std::max(tried, message.event.position);
  }
  end_window(tried, now);

  bool any_accepted = false;
  Position judged;  // an event that became several messages spends only one attempt
  for (const Message& message : batch_) {
    if (has_verdict(message, Verdict::accepted)) {
      any_accepted = true;
      judge_.accepted(1);
    } else if (was_declined(message) && message.event.position != judged) {
      judged = message.event.position;
      if (const Lane* lane = lane_led_by(message.event)) declined(*lane, message, now);
    }
  }
  if (unavailable != nullptr && !any_accepted) judge_.unreachable(*unavailable, now);
  judge_.batch_ended(now);
}

void Machine::end_window(Position tried, Moment now) {
  window_open_ = false;
  const auto took = now.steady - window_planned_ + std::chrono::nanoseconds(1);
  if (window_.lanes.empty()) {
    owed_to_lanes_ += took;
    leave_behind(tried, now);
  } else {
    owed_to_lanes_ -= took;
    advance_lanes(now);
  }
}

void Machine::leave_behind(Position tried, Moment now) {
  for (const Parcel& parcel : std::span(window_.parcels).subspan(first_unaccepted_)) {
    if (parcel.accepted) continue;
    const EventView& event = *parcel.event;
    if (event.position > tried) {
      ledger_.move_cursor(event.position - 1, now.wall);
      return;
    }
    ledger_.open({.tenant = std::string(event.context.tenant),
                  .stream = std::string(event.stream),
                  .version = event.version,
                  .position = event.position,
                  .single = ordering_ == Ordering::none});
  }
  ledger_.move_cursor(window_.through, now.wall);
}

void Machine::advance_lanes(Moment now) {
  auto parcel = window_.parcels.begin();
  for (const LaneRead& read : window_.lanes) {
    const EventView* unaccepted = nullptr;
    for (; parcel != window_.parcels.end() && read.covers(*parcel->event); ++parcel) {
      if (!parcel->accepted && unaccepted == nullptr) unaccepted = parcel->event;
    }
    const Version next = unaccepted != nullptr ? unaccepted->version : read.end;
    const Position position = unaccepted != nullptr ? unaccepted->position : read.end_position;
    // An operator may have skipped the lane's first event meanwhile.
    const Lane* lane = ledger_.find(read.key);
    if (lane != nullptr && next > lane->version) {
      ledger_.advance(*lane, next, position, now.wall);
      lane = ledger_.find(read.key);
    }
    if (lane != nullptr && unaccepted == nullptr && read.exhausted) ledger_.close(*lane);
  }
}

void Machine::declined(const Lane& lane, const Message& message, Moment now) {
  if (!lane.skipped || has_verdict(message, Verdict::unavailable)) {
    judge_.declined(lane, message.outcome, now);
  } else if (message.event.type == skipped_type) {  // and not the event, skipped while in flight
    judge_.note_error("the notice of a skipped event was refused: " + message.outcome.error, now);
    ledger_.drop_notice(lane, now.wall);
  }
}

const Lane* Machine::lane_starting_at(const EventView& event) const {
  const Lane* lane = ledger_.lane_of(event.context.tenant, event.stream, event.version);
  return lane != nullptr && lane->version == event.version ? lane : nullptr;
}

// Only a lane's first event is judged: those behind it in the batch will be sent again anyway.
const Lane* Machine::lane_led_by(const EventView& event) {
  const Lane* lane = lane_starting_at(event);
  if (lane == nullptr) return nullptr;
  ledger_.edit(*lane, [&](Lane& led) { led.position = event.position; });
  return lane;
}

void Machine::add_history(Message& message) const {
  const Lane* lane = lane_starting_at(message.event);
  if (lane == nullptr) return;
  message.attempt = lane->attempts + 1;
  message.redriven = lane->redriven;
}

}  // namespace stela::delivery
