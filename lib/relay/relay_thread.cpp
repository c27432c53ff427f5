#include "relay/relay_thread.hpp"

#include <algorithm>
#include <utility>

#include <absl/cleanup/cleanup.h>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/log.hpp"
#include "base/uuid.hpp"
#include "relay/dead_letters.hpp"
#include "store/removal/rewrite.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

/// The position that a new cursor begins after.
Result<Position> origin_of(const Store& store, const Start& start) {
  if (std::holds_alternative<FromBeginning>(start)) return removed_through(store);
  const Position last = STELA_TRY(store.sync());
  if (const auto* first = std::get_if<Position>(&start)) {
    STELA_TRY(store.read_all({.from = *first, .limit = 0}, [](const EventView&) {}));  // if removed
    if (*first <= last + 1) return std::max(*first, Position(1)) - 1;
    return make_error(ErrorCode::bad_input, "cannot start at position {}: the store ends at {}",
                      *first, last);
  }
  Position origin = last;
  if (const auto* time = std::get_if<Time>(&start)) {
    STELA_TRY(store.read_all({.to = last, .limit = 1, .since = *time, .skip_removed = true},
                             [&](const EventView& event) { origin = event.position - 1; }));
  }
  return origin;
}

Result<void> check_plan(const Store& store, const RelayPlan& plan) {
  if (plan.name) {
    STELA_TRY(check_name(fmt::format("{}'s name", plan.noun), *plan.name));
    STELA_TRY(Tenancy::refuse_bound(store, plan.noun));
  }
  return delivery::check_settings(plan.options, plan.sink.get());
}

std::string describe(const Destination& destination) {
  if (destination.topic.empty()) return destination.kind;
  return fmt::format("{} \"{}\"", destination.kind, destination.topic);
}

}  // namespace

Result<void> claim_relay(const Store& store, const std::string& name,
                         std::shared_ptr<Companion> companion) {
  Result<void> attached = attach(store, relay_key(name), std::move(companion));
  if (attached || attached.error().code != ErrorCode::in_use) return attached;
  return make_error(ErrorCode::in_use, "a relay or subscription named \"{}\" is running", name);
}

Result<void> RelayThread::check(const Store& store, const RelayPlan& plan) {
  STELA_TRY(check_plan(store, plan));
  STELA_TRY(RelayThread(store, plan).starting_ledger(plan));
  return {};
}

Result<Relay> RelayThread::start(const Store& store, RelayPlan plan) {
  const auto thread = STELA_TRY(start_unowned(store, std::move(plan)));
  Relay relay(store, thread->name_);
  relay.thread_ = thread;
  return relay;
}

Result<std::shared_ptr<RelayThread>> RelayThread::start_unowned(const Store& store,
                                                                RelayPlan plan) {
  STELA_TRY(check_plan(store, plan));
  auto thread = std::make_shared<RelayThread>(store, plan);
  STELA_TRY(claim_relay(store, thread->name_, thread));
  // Also if the transport throws, the name must not stay taken.
  absl::Cleanup release = [&] { detach(store, relay_key(thread->name_)); };
  STELA_TRY(thread->launch(std::move(plan)));
  std::move(release).Cancel();
  return thread;
}

std::shared_ptr<RelayThread> RelayThread::find(const Store& store, const std::string& name) {
  auto thread = std::dynamic_pointer_cast<RelayThread>(find_companion(store, relay_key(name)));
  if (!thread) return nullptr;
  const std::lock_guard lock(thread->mutex_);
  return thread->runner_ ? thread : nullptr;
}

RelayThread::RelayThread(const Store& store, const RelayPlan& plan)
    : store_(non_owning(store)),
      name_(plan.name ? *plan.name : Uuid::random().str()),
      label_(plan.name ? fmt::format("the {} \"{}\"", plan.noun, name_)
                       : fmt::format("an unnamed {}", plan.noun)),
      named_noun_(plan.name ? plan.noun : ""),
      meters_(plan.handler_meters ? plan.handler_meters : std::make_shared<delivery::Meters>()),
      follows_store_(!plan.feed),
      doorbell_(plan.doorbell) {}

std::vector<RelayThread::Metered> RelayThread::meters_of(const Store& store) {
  std::vector<Metered> all;
  for (const auto& [key, companion] : companions_of(store, relay_key(""))) {
    const auto* thread = dynamic_cast<const RelayThread*>(companion.get());
    if (thread == nullptr || thread->named_noun_.empty()) continue;
    all.push_back({thread->name_, thread->named_noun_, thread->meters_});
  }
  return all;
}

Result<void> RelayThread::stop(Deadline deadline) {
  request_stop();
  Result<void> outcome = finish(deadline);
  std::call_once(detached_, [&] { detach(store_, relay_key(name_)); });
  return outcome;
}

void RelayThread::await_stop(Deadline deadline) { (void)finish(deadline); }

Result<delivery::Snapshot> RelayThread::starting_ledger(const RelayPlan& plan) const {
  auto snapshot = plan.name ? STELA_TRY(delivery::Tables(store_, name_).load()) : std::nullopt;
  if (!snapshot) {
    const Position origin = STELA_TRY(origin_of(store_, plan.options.start));
    snapshot = {.cursor = {.position = origin, .origin = origin}};
  }
  const Destination destination = plan.sink->destination();
  if (const Destination& known = snapshot->cursor.destination;
      !known.kind.empty() && known != destination) {
    return make_error(ErrorCode::bad_input,
                      "{} publishes to {}, not to {}; use another name, or retarget it", label_,
                      describe(known), describe(destination));
  }
  return std::move(*snapshot);
}

Result<void> RelayThread::launch(RelayPlan plan) {
  delivery::Snapshot ledger = STELA_TRY(starting_ledger(plan));
  if (plan.sidecar) STELA_TRY(plan.sidecar->start(ledger));
  STELA_TRY(plan.sink->open(delivery::sender_of(store_)));
  // A transport can take long to open, and retention does not wait for a cursor that is not stored.
  if (!plan.sidecar) ledger = STELA_TRY(starting_ledger(plan));
  const Destination destination = plan.sink->destination();
  delivery::select_after_upcasting(plan.scope, plan.options);
  delivery::Job job{.label = label_,
                    .store = store_,
                    .feed = plan.feed,
                    .sink = std::move(plan.sink),
                    .options = std::move(plan.options),
                    .start = std::move(ledger),
                    .meters = meters_,
                    .calls_handler = plan.handler_meters != nullptr,
                    .simulated = plan.simulated};
  job.on_dead_letter = [this, then = std::move(plan.on_dead_letter)](const Publication& dead) {
    announce_dead_letter(store_, {name_, dead});
    if (then) then(dead);
  };
  if (plan.name) job.tables.emplace(store_, name_, std::move(plan.sidecar));
  if (follows_store_) {
    // Retention waits for a stored cursor, so what it has removed lay before the start.
    plan.scope.events.skip_removed = plan.name.has_value();
    job.feed = std::make_shared<delivery::Reader>(store_, std::move(plan.scope));
    STELA_TRY(store_.wait_for(0, {}));  // from which on a read-only store refreshes itself
  } else {
    job.save_interval = {};
  }

  // Only now, so that closing the store does not wait for a transport that hangs as it opens.
  const std::lock_guard lock(mutex_);
  if (thread_.is_stopping()) return make_error(ErrorCode::closed, "the store is closing");
  runner_.emplace(std::move(job), *doorbell_);
  const auto remember_destination = [&](delivery::Ledger& stored) -> Result<void> {
    stored.edit_cursor().destination = destination;
    return {};
  };
  STELA_TRY(*runner_->use_ledger(remember_destination, Durability::durable));
  if (plan.simulated) return {};
  thread_.start("stela-relay", [self = shared_from_this()](const std::stop_token& stop) {
    (void)self->runner_->run(stop);  // `Runner::wait` gives the result
  });
  return {};
}

Result<void> RelayThread::finish(Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (!runner_ || finished_) return finished_.value_or(Result<void>());
  // Without the lock, so that a caller with a later deadline does not hold up this one.
  lock.unlock();
  const bool hung = !thread_.is_this_thread() && !thread_.join(deadline);
  lock.lock();
  if (finished_) return *finished_;
  finished_ = runner_->retire();
  if (hung && *finished_) {
    finished_ = make_error(ErrorCode::timed_out,
                           "{} was abandoned in a send that did not return; the events in it stay "
                           "pending",
                           label_);
  }
  if (!*finished_) log(LogLevel::error, finished_->error().message);
  return *finished_;
}

}  // namespace stela
