#include "simulation/destinations.hpp"

#include <array>
#include <numeric>
#include <stdexcept>

#include "simulation/writer.hpp"

namespace stela::simulation {

Weather::Weather(World& world)
    : world_(world),
      one_fault_in_(world.dice.pick(std::array<std::size_t, 4>{2, 4, 8, 30})),
      poison_period_(world.dice.pick(std::array<std::size_t, 4>{2, 5, 1000, 1000})),
      poison_(some_refusal()) {}

void Weather::change() {
  outage_ = outage_ ? std::nullopt : std::optional(some_refusal());
  if (outage_) world_.note("fault: outage begins");
}

bool Weather::strikes(std::size_t rarer) {
  return !is_healed_ && world_.dice.one_in(one_fault_in_ * rarer);
}

Outcome Weather::some_refusal() {
  switch (world_.dice.below(10)) {
    case 0:
    case 1: return Outcome::rejected("no");
    case 2: return Outcome::unsendable("too large");
    case 3: return Outcome::unavailable("down");
    case 4: return Outcome::unavailable("busy", world_.dice.duration());
    case 5: return Outcome::unroutable("no route");
    default: return Outcome::failed("no answer");
  }
}

std::optional<Outcome> Weather::refusal(Index index) {
  if (is_healed_) return std::nullopt;
  std::optional<Outcome> refusal = outage_;
  if (!refusal && index % poison_period_ == poison_period_ - 1) refusal = poison_;
  if (!refusal && strikes()) refusal = some_refusal();
  if (!refusal) return std::nullopt;
  switch (refusal->verdict) {
    case Verdict::failed: world_.note("fault: dropped", index); break;
    case Verdict::rejected: world_.note("fault: rejected", index); break;
    case Verdict::unsendable: world_.note("fault: unsendable", index); break;
    default: world_.note(refusal->is_selective ? "fault: unroutable" : "fault: unavailable", index);
  }
  return refusal;
}

void Broker::send(std::span<Message> batch) {
  std::vector<std::size_t> order(batch.size());
  std::iota(order.begin(), order.end(), 0);
  if (!terms_.limits.keeps_order && batch.size() > 1 && weather_.strikes()) {
    world_.note("fault: batch reordered");
    for (std::size_t left = order.size(); left > 1; --left) {
      std::swap(order[left - 1], order[world_.dice.below(left)]);
    }
  }
  std::set<std::pair<std::string_view, std::string_view>> broken_streams;
  for (const std::size_t place : order) {
    Message& message = batch[place];
    const std::pair stream(message.event.context.tenant, message.event.stream);
    land_stragglers();
    if (terms_.limits.keeps_order && broken_streams.contains(stream)) continue;
    if (weather_.strikes(20)) {
      world_.note("fault: transport throws");
      throw std::runtime_error("out of luck");
    }
    message.outcome = carry(message);
    if (message.outcome.verdict != Verdict::accepted) broken_streams.insert(stream);
  }
}

Outcome Broker::carry(const Message& message) {
  const Index index = world_.model.index_of(message.event.position);
  if (auto refusal = weather_.refusal(index)) return std::move(*refusal);
  if (message.event.type == skipped_type) return Outcome::accepted();
  if (weather_.strikes(2)) {
    switch (world_.dice.below(9)) {
      case 0:
      case 1:
        world_.note("fault: acknowledgement lost", index);
        witness_.landed(index);
        return Outcome::failed("timed out");
      case 2:
      case 3:
        world_.note("fault: delayed past its time-out", index);
        stragglers_.push_back(index);
        return Outcome::failed("timed out");
      case 4: world_.note("fault: left unsent", index); return {};
      case 5: world_.note("fault: destination gone", index); return Outcome::gone("closed");
      default: world_.note("fault: repeated", index); stragglers_.push_back(index);
    }
  }
  world_.note("relay: event accepted", index);
  witness_.landed(index);
  return Outcome::accepted();
}

void Broker::land_stragglers() {
  std::erase_if(stragglers_, [&](Index index) {
    if (!world_.dice.one_in(4)) return false;
    world_.note("fault: stray copy lands", index);
    witness_.landed(index);
    return true;
  });
}

std::string& Bookkeeper::count_of(const std::string& tenant) {
  return world_.model.rows[{tenant, "count"}];
}

void Bookkeeper::change_count_behind(const std::string& tenant) {
  count_of(tenant) += '-';
  world_.store().commit(Commit().put({rows_table, tenant}, "count", count_of(tenant))).value();
}

Result<Outcome> Bookkeeper::handle(const EventView& event, UnitOfWork& work, bool may_commit) {
  const Index index = world_.model.index_of(event.position);
  const std::string tenant(event.context.tenant);
  world_.require(!booked_.contains(index), "a handler's work is done twice", index);
  const bool has_work = index % 3 != 2;
  const Event entry{.type = "Booked", .data = std::to_string(index + 1)};
  if (has_work) {
    work.append("book", Expect::any, entry);
    work.put(rows_table, "count", work.get(rows_table, "count").value().value_or("") + '+');
  }
  if (auto refusal = weather_.refusal(index)) {
    if (refusal->verdict == Verdict::failed && index % 2 == 0) throw std::runtime_error("oops");
    return std::move(*refusal);
  }
  if (has_work && may_commit && weather_.strikes(4)) {
    world_.note("fault: handler's work conflicts", index);
    change_count_behind(tenant);
    return Outcome::accepted();
  }
  witness_.landed(index);
  if (has_work && may_commit) {
    world_.note("subscription: work done", index);
    booked_.insert(index);
    world_.model.add({tenant, "book"}, entry, world_.now().wall);
    count_of(tenant) += '+';
  }
  return Outcome::accepted();
}

}  // namespace stela::simulation
