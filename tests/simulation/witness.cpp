#include "simulation/witness.hpp"

#include <algorithm>

namespace stela::simulation {

unsigned Witness::halves_in(const Message& message) {
  if (message.event.type == Terms::first_half) return 1;
  return message.event.type == Terms::second_half ? 2 : both_halves;
}

Witness::Fate& Witness::of(Index index) {
  fates_.resize(world_.model.facts.size());
  return fates_.at(index);
}

Index Witness::index_of(const Message& message) const {
  return world_.model.index_of(message.event.position);
}

bool Witness::is_settled(Index index) {
  return of(index).accepted == both_halves || of(index).skipped || !terms_.selects(index);
}

void Witness::offered(std::span<const Message> batch) {
  world_.require(!is_paused_, "a paused relay sends");
  world_.require(world_.now().steady >= quiet_until_, "a request to wait was ignored");
  std::size_t bytes = 0;
  for (std::size_t place = 0; place < batch.size(); ++place) {
    check_content(batch[place]);
    if (terms_.is_ordered()) check_turn(batch[place], batch.first(place));
    bytes += batch[place].event.data.size();
  }
  world_.require(batch.size() == 1 ||
                     (batch.size() <= terms_.limits.max_events && bytes <= terms_.limits.max_bytes),
                 "a batch is over its limits");
}

void Witness::check_content(const Message& message) {
  const EventView& event = message.event;
  const Index index = index_of(message);
  const Fate fate = of(index);
  world_.require(world_.model.places(event), "an event is sent that is not stored", index);
  if (event.type == skipped_type) {
    world_.require(fate.skipped && terms_.announces_skips, "a skip is made up", index);
    return;
  }
  const Event& stored = world_.model.facts[index].event;
  world_.require(terms_.splits ? stored.type == erasure_type || event.data == stored.data
                               : world_.model.has(event),
                 "an event is sent with content that is not, or no longer, stored", index);
  world_.require(terms_.selects(index), "an event is sent that was not selected", index);
  world_.require(!fate.skipped, "a skipped event is sent", index);
  if (fate.accepted != both_halves || terms_.splits) return;
  world_.note("seen: repeat after a crash", index);
  world_.require(fate.may_repeat, "an accepted event is sent again without a crash", index);
}

void Witness::check_turn(const Message& message, std::span<const Message> before) {
  const Index index = index_of(message);
  const std::vector<Fact>& facts = world_.model.facts;
  for (Index earlier = 0; earlier < index; ++earlier) {
    if (facts[earlier].stream != facts[index].stream) continue;
    const bool is_in_batch = std::ranges::any_of(
        before, [&](const Message& other) { return index_of(other) == earlier; });
    world_.require(is_in_batch ? terms_.limits.keeps_order : is_settled(earlier),
                   "an event overtakes an earlier one of its stream", index);
  }
}

void Witness::answered(std::span<const Message> batch) {
  for (const Message& message : batch) {
    const Index index = index_of(message);
    const Verdict verdict = message.outcome.verdict;
    if (message.outcome.retry_after.count() > 0) {
      quiet_until_ = std::max(quiet_until_, world_.now().steady + message.outcome.retry_after);
    }
    if (message.event.type == skipped_type) {
      world_.note("seen: notice of a skip", index);
      of(index).announced = true;
    } else if (verdict == Verdict::accepted) {
      if (of(index).skipped) world_.note("seen: skip that came too late", index);
      of(index).accepted |= halves_in(message);
    } else {
      refused(index, verdict);
    }
  }
}

void Witness::landed(Index index) {
  if (std::exchange(of(index).landed, true) || of(index).skipped || !terms_.is_ordered()) return;
  const std::vector<Fact>& facts = world_.model.facts;
  // An erasure can take an event out of a selection that it was sent under.
  for (Index earlier = 0; earlier < index && terms_.selects(index); ++earlier) {
    world_.require(facts[earlier].stream != facts[index].stream || of(earlier).landed ||
                       of(earlier).skipped || !terms_.selects(earlier),
                   "a consumer that drops repeats sees a stream out of order", index);
  }
}

void Witness::refused(Index index, Verdict verdict) {
  const bool for_good = verdict == Verdict::rejected || verdict == Verdict::unsendable;
  of(index).rejected |= for_good;
  if (for_good || verdict == Verdict::failed) ++of(index).refusals;
}

void Witness::forgot() {
  for (Fate& fate : fates_) fate.may_repeat |= fate.accepted != 0;
}

void Witness::check(const Publication& publication) {
  using enum PublicationState;
  const Index index = world_.model.index_of(publication.position);
  const Fate fate = of(index);
  const PublicationState state = publication.state;
  world_.require(publication.attempts <= fate.refusals, "an outage has spent attempts", index);
  if (state == dead) {
    world_.require(fate.rejected || fate.refusals >= terms_.options.retry.max_attempts,
                   "an event is a dead letter too soon", index);
  } else if (state == published) {
    world_.require(fate.accepted == both_halves || (fate.accepted != 0 && fate.skipped) ||
                       !terms_.selects(index),
                   "an event shows as published, and was not", index);
  } else if (state == excluded) {
    world_.require(!terms_.selects(index), "a selected event shows as excluded", index);
  }
  world_.require(
      fate.skipped ? state == skipped || state == published || state == excluded : state != skipped,
      "the outbox is wrong about a skip", index);
}

void Witness::check_drained(std::span<const Publication> dead) {
  const Model& model = world_.model;
  for (Index index = 0; index < model.facts.size(); ++index) {
    const auto holds = [&](const Publication& letter) {
      const Index first = model.index_of(letter.position);
      return first == index || (terms_.is_ordered() && first < index &&
                                model.facts[first].stream == model.facts[index].stream);
    };
    if (std::ranges::any_of(dead, holds)) continue;
    const Fate fate = of(index);
    world_.require(is_settled(index), "an event was never delivered", index);
    if (!terms_.selects(index)) continue;
    world_.require(fate.landed || fate.skipped, "an event never reached the consumer", index);
    world_.require(!fate.skipped || !terms_.announces_skips || fate.announced || fate.accepted != 0,
                   "a skip was never announced", index);
  }
}

}  // namespace stela::simulation
