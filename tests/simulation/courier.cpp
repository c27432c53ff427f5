#include "simulation/courier.hpp"

#include <algorithm>
#include <stdexcept>

#include "simulation/writer.hpp"

namespace stela::simulation {

using namespace std::chrono_literals;

class Courier::Tap final : public Transport {
 public:
  explicit Tap(Courier& courier) : courier_(courier) {}

  Destination destination() const override { return {.kind = "simulation"}; }
  BatchLimits limits() const override { return courier_.terms_.limits; }
  bool feeds_followers() const override { return courier_.terms_.announces_skips; }
  void send(std::span<Message> batch, std::stop_token /*stop*/) override { courier_.send(batch); }

 private:
  Courier& courier_;
};

Courier::Courier(World& world, Kind kind, std::string name, std::function<void(Courier&)> meanwhile)
    : world_(world),
      kind_(kind),
      name_(std::move(name)),
      meanwhile_(std::move(meanwhile)),
      terms_(kind == Kind::relay ? relay_terms() : subscription_terms()),
      witness_(world, terms_),
      weather_(world),
      broker_(world, terms_, weather_, witness_),
      bookkeeper_(world, weather_, witness_) {
  Dice& dice = world.dice;
  DeliveryOptions& options = terms_.options;
  options.start = FromNow();
  options.ordering = dice.one_in(5) ? Ordering::none : Ordering::per_stream;
  options.retry.max_attempts = static_cast<std::uint32_t>(1 + dice.below(3));
  if (dice.one_in(2)) options.retry.first_delay = 10ms;
  if (dice.one_in(4)) options.max_blocked_streams = 1 + dice.below(4);
  start();
}

Terms Courier::relay_terms() {
  Dice& dice = world_.dice;
  const bool filters = dice.one_in(3);
  Terms terms{.limits = {.max_events = 1 + dice.below(8),
                         .max_bytes = dice.one_in(4) ? 30U : 1000U,
                         .keeps_order = dice.one_in(2)},
              .selects = [filters](Index index) { return !filters || index % 4 != 1; },
              .splits = dice.one_in(5)};
  terms.announces_skips = !terms.splits && dice.one_in(2);
  if (dice.one_in(3)) terms.options.topics = {{"Noted", "notes"}};
  if (filters) {
    terms.options.filter = [this](const EventView& event) {
      const Index index = world_.model.index_of(event.position);
      if (!weather_.strikes(10)) return terms_.selects(index);
      world_.note("fault: filter throws", index);
      witness_.refused(index, Verdict::failed);
      throw std::runtime_error("out of luck");
    };
  }
  if (terms.splits) {
    terms.options.translate = [](const EventView& event) {
      const std::string data(event.data);
      return std::vector<Event>{{std::string(Terms::first_half), data},
                                {std::string(Terms::second_half), data}};
    };
  }
  return terms;
}

Terms Courier::subscription_terms() {
  scope_.events.types = {std::string(order_type)};
  if (world_.dice.one_in(3)) scope_.events.tenant = world_.tenants[0];
  if (scope_.events.tenant && world_.dice.one_in(2)) scope_.stream = "a";
  return {.limits = {.keeps_order = true}, .selects = [this](Index index) {
            const auto& [tenant, stream] = world_.model.facts[index].stream;
            return world_.model.facts[index].event.type == order_type &&
                   scope_.events.tenant.value_or(tenant) == tenant &&
                   scope_.stream.value_or(stream) == stream;
          }};
}

void Courier::start() {
  RelayPlan plan{.name = name_,
                 .sink = std::make_shared<Tap>(*this),
                 .options = terms_.options,
                 .scope = scope_,
                 .simulated = {{.clock = [this] { return world_.now(); },
                                .seed = static_cast<std::uint32_t>(world_.dice.next())}}};
  plan.on_dead_letter = [this](const Publication& dead) {
    world_.note("seen: dead letter", world_.model.index_of(dead.position));
  };
  if (kind_ == Kind::subscription) {
    const auto handle = [this](const EventView& event, UnitOfWork& work) {
      return bookkeeper_.handle(event, work, !is_abandoned_);
    };
    plan.sidecar = subscription_ = std::make_shared<consume::SubscriptionSink>(
        non_owning(world_.store()), name_, handle, terms_.options.retry);
  }
  stop_ = {};
  is_abandoned_ = false;
  relay_ = RelayThread::start_unowned(world_.store(), std::move(plan)).value();
  witness_.started();
}

bool Courier::step() {
  if (!relay_) start();
  world_.note(kind_ == Kind::relay ? "relay: step" : "subscription: step");
  world_.pass(world_.dice.one_in(4) ? 150ms : 1ms);
  const Result<Deadline> due = relay_->runner().step(stop_.get_token());
  if (!due) world_.require(due.error().message == "closed", due.error().message);
  if (is_abandoned_) witness_.forgot();
  if (!due || stop_.stop_requested()) {
    stop();
    return true;
  }
  if (*due == Deadline::max()) return false;
  if (*due > world_.now().steady) world_.pass(*due - world_.now().steady);
  return true;
}

void Courier::stop() {
  if (!relay_) return;
  world_.note("restart: stop");
  relay_->stop(Deadline::max()).value();
  lose_memory();
}

void Courier::crash() {
  if (!relay_) return;
  world_.note("restart: crash");
  lose_memory();
  witness_.forgot();
}

void Courier::lose_memory() {
  detach(world_.store(), relay_key(name_));
  relay_.reset();
  subscription_.reset();
}

void Courier::interrupt() {
  stop_.request_stop();
  is_abandoned_ = world_.dice.one_in(2);
  world_.note(is_abandoned_ ? "restart: send abandoned" : "restart: send interrupted");
  if (is_abandoned_) relay_->stop(Deadline::max()).value();
}

void Courier::send(std::span<Message> batch) {
  try {
    witness_.offered(batch);
    if (weather_.strikes(2)) {
      world_.note("fault: slow send");
      world_.pass(world_.dice.duration());
      meanwhile_(*this);
    }
  } catch (const std::exception& error) {
    world_.require(false, error.what());
  }
  try {
    kind_ == Kind::relay ? broker_.send(batch) : call_handler(batch);
  } catch (...) {
    for (const Message& message : batch) {
      if (message.outcome.verdict != Verdict::unsent) continue;
      witness_.refused(world_.model.index_of(message.event.position), Verdict::failed);
    }
    witness_.answered(batch);
    throw;
  }
  witness_.answered(batch);
}

// The sink also ends a batch by the real clock, which must not show.
void Courier::call_handler(std::span<Message> batch) {
  const auto is_accepted = [](const Message& message) {
    return message.outcome.verdict == Verdict::accepted;
  };
  do {
    subscription_->send(batch, stop_.get_token());
    batch = {std::ranges::find_if_not(batch, is_accepted), batch.end()};
  } while (!batch.empty() && batch.front().outcome.verdict == Verdict::unsent &&
           !stop_.stop_requested());
  world_.require(world_.store().position() == world_.model.last(),
                 "a handler's work was lost, or stored although it failed");
}

std::vector<Publication> Courier::troubled() {
  std::vector<Publication> found;
  const auto add = [&](const Publication& listed) {
    witness_.check(listed);
    if (listed.state == PublicationState::held || listed.state == PublicationState::skipped) return;
    found.push_back(listed);
  };
  outbox().list(add).value();
  return found;
}

void Courier::operate() {
  Dice& dice = world_.dice;
  if (is_paused_ || dice.one_in(10)) {
    is_paused_ = !is_paused_;
    world_.note(is_paused_ ? "operator: pause" : "operator: resume");
    (is_paused_ ? outbox().pause() : outbox().resume()).value();
    witness_.paused(is_paused_);
    return;
  }
  const std::vector<Publication> choices = troubled();
  if (choices.empty()) return;
  const Position chosen = dice.pick(choices).position;
  const Index index = world_.model.index_of(chosen);
  if (!relay_) world_.note("operator: acts on a stopped relay");
  if (dice.one_in(2)) {
    world_.note("operator: redrive", index);
    (dice.one_in(2) ? outbox().redrive({chosen}) : outbox().redrive_all()).value();
  } else {
    world_.note("operator: skip", index);
    outbox().skip({chosen}).value();
    witness_.skipped(index);
  }
}

void Courier::inspect() {
  const Model& model = world_.model;
  world_.note("operator: inspection");
  std::map<PublicationState, std::uint64_t> counts;
  for (Index index = 0; index < model.facts.size(); ++index) {
    if (model.facts[index].removed) continue;
    const Publication publication = outbox().publication(model.position_of(index)).value();
    witness_.check(publication);
    ++counts[publication.state];
  }
  // The status counts events before the filter, and notices that wait.
  if ((terms_.options.filter && relay_) || terms_.announces_skips) return;
  using enum PublicationState;
  const RelayStatus status = outbox().status().value();
  world_.require(status.dead == counts[dead] && status.held == counts[held] &&
                     status.retrying == counts[retrying] &&
                     status.pending == counts[pending] + counts[retrying],
                 "the status disagrees with the events' states");
}

void Courier::drain() {
  for (int steps = 0; world_.violation().empty() && step(); ++steps) {
    world_.require(steps < 5000, "it does not drain, although the faults have ended");
  }
}

void Courier::heal() {
  weather_.heal();
  if (std::exchange(is_paused_, false)) outbox().resume().value();
  witness_.paused(false);
  drain();
  const std::vector<Publication> dead = troubled();
  if (dead.size() < terms_.options.max_blocked_streams) witness_.check_drained(dead);
  if (!dead.empty()) {
    world_.note("end: dead letters redriven");
    outbox().redrive_all().value();
    drain();
    witness_.check_drained({});
  }
  // What it has saved must say the same.
  lose_memory();
  world_.require(outbox().status().value().undelivered() == 0, "the saved ledger lags behind");
}

}  // namespace stela::simulation
