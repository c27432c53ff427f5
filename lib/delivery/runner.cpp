#include "delivery/runner.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "base/errors.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "delivery/traced_send.hpp"
#include "store/tracer_slot.hpp"
#include "store/vitals.hpp"

namespace stela::delivery {
namespace {

using namespace std::chrono_literals;

constexpr auto store_retry_delay = 5s;
constexpr Deadline at_once = Deadline::min();

/// Releases a lock for the length of a scope.
class Unlocked {
 public:
  explicit Unlocked(std::unique_lock<std::mutex>& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  std::unique_lock<std::mutex>& lock_;
};

/// Shows in the meters how long a call that may never return has taken.
class Calling {
 public:
  explicit Calling(Meters& meters) : since_(meters.calling_since) { since_ = began; }
  Calling(const Calling&) = delete;
  Calling& operator=(const Calling&) = delete;
  ~Calling() { since_ = Deadline::max(); }

  const Deadline began = std::chrono::steady_clock::now();

 private:
  std::atomic<Deadline>& since_;
};

bool is_unsent(const Message& message) { return message.outcome.verdict == Verdict::unsent; }

void send_guarded(Transport& sink, std::span<Message> batch, const std::stop_token& stop) {
  try {
    sink.send(batch, stop);
  } catch (...) {
    const auto failure = Outcome::failed("the transport threw: " + current_exception_text());
    for (Message& message : batch) {
      if (is_unsent(message)) message.outcome = failure;
    }
  }
  if (stop.stop_requested()) {
    // An interrupted send may well fail, which is no fault of the event.
    for (Message& message : batch) {
      if (message.outcome.verdict == Verdict::failed) message.outcome = {};
    }
  } else if (std::ranges::all_of(batch, is_unsent)) {
    batch.front().outcome = Outcome::unavailable("the transport set no outcome");
  }
}

}  // namespace

Result<void> check_settings(const DeliveryOptions& options, const Transport* sink) {
  const auto refuse = [](std::string_view why) {
    return make_error(ErrorCode::bad_input, "{}", why);
  };
  const RetryPolicy& retry = options.retry;
  if (sink == nullptr) return refuse("the transport is null");
  if (sink->destination().kind.empty()) return refuse("the transport's destination has no kind");
  if (sink->limits().max_events == 0) return refuse("the transport's max_events is 0");
  if (retry.max_attempts == 0) return refuse("max_attempts must be at least 1");
  if (retry.first_delay < 0ms || retry.max_delay < 0ms) return refuse("a retry delay is negative");
  if (retry.max_probe_delay <= 0ms) return refuse("max_probe_delay must be at least 1 ms");
  if (options.max_blocked_streams == 0) return refuse("max_blocked_streams must be at least 1");
  STELA_TRY(sink->check(sink->destination().topic));
  for (const auto& [type, topic] : options.topics) {
    if (const Result<void> fit = sink->check(topic); !fit) {
      return located(fmt::format("the topic for {} events", excerpt(type)), fit.error());
    }
  }
  return {};
}

Sender sender_of(const Store& store, std::string replay_id) {
  StoreInfo info = store.info();
  return {std::move(info.id), info.epoch, std::move(replay_id), info.forked_after};
}

Runner::Runner(Job job, Doorbell& doorbell)
    : job_(std::move(job)),
      doorbell_(doorbell),
      shaper_(job_.options, job_.sink->destination().topic, schema::Catalog(job_.store)),
      machine_(std::move(job_.start), job_.options, job_.sink->limits(),
               job_.simulated ? job_.simulated->seed : std::random_device()()) {
  // A translation's types and keys are its own, and the original's are not to be published.
  machine_.ledger().announce_skips(job_.sink->feeds_followers() && !job_.options.translate,
                                   moment().wall);
  job_.meters->is_running = true;
}

Result<void> Runner::run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { doorbell_.ring(); });
  Lock lock(mutex_);
  thread_ = std::this_thread::get_id();
  Result<void> outcome;
  while (outcome && !stop.stop_requested() && !retired_) {
    if (reached_end(moment())) break;
    if (const Result<Deadline> due = step(lock, stop); !due) {
      outcome = due.error();
    } else if (*due != at_once) {
      const Unlocked unlocked(lock);
      doorbell_.wait(*due);
    }
  }
  if (!retired_) {
    machine_.interrupt(moment());
    if (!outcome && !job_.end) note_error(outcome.error());  // a job with an end returns it
    announce_news(moment());
    save_due_ = {};
    save_if_due(moment());
    hand_over_dead_letters(lock);
  }
  job_.meters->is_running = false;
  thread_ = {};
  ended_ = outcome;
  changed_.notify_all();
  return outcome;
}

Result<Deadline> Runner::step(const std::stop_token& stop) {
  Lock lock(mutex_);
  return step(lock, stop);
}

Result<void> Runner::retire() {
  const Lock lock(mutex_);
  retired_ = true;
  job_.meters->is_running = false;
  changed_.notify_all();
  machine_.interrupt(moment());
  if (job_.tables) STELA_TRY(job_.tables->note_stopped());
  return save(Durability::durable);
}

std::optional<Result<void>> Runner::use_ledger(const LedgerAction& action, Durability durability) {
  const Lock lock(mutex_);
  if (retired_) return std::nullopt;
  Result<void> outcome = check_writable();
  if (outcome) outcome = action(machine_.ledger());
  if (!outcome) return outcome;
  outcome = save(durability);
  if (!outcome) unsaved_change_ = outcome.error();
  doorbell_.ring();
  changed_.notify_all();
  return outcome;
}

std::optional<Snapshot> Runner::snapshot() {
  const Lock lock(mutex_);
  if (retired_) return std::nullopt;
  Snapshot copy = machine_.ledger().snapshot();
  // A store that can no longer save is when an operator most needs the answer.
  (void)save(Durability::buffered);
  doorbell_.ring();  // dead letters may have waited for that save
  return copy;
}

bool Runner::expire_reads(Deadline deadline) {
  Lock lock(mutex_);
  Ledger& ledger = machine_.ledger();
  ledger.outdate_reads();
  doorbell_.ring();
  const auto is_settled = [&] {
    return !ledger.has_outdated_reads() || retired_ || thread_ == std::thread::id() ||
           thread_ == std::this_thread::get_id();
  };
  return wait_until(changed_, lock, deadline, is_settled);
}

Result<void> Runner::drain(Deadline deadline) {
  const Position target = job_.feed->last();
  Lock lock(mutex_);
  STELA_TRY(refuse_own_thread());
  const auto entry = drain_targets_.insert(target);
  const Deadline since = drain_began_.value_or(moment().steady);
  drain_began_ = since;
  bool drained = false;
  wait_until(changed_, lock, deadline, [&] {
    drained = !is_telling_ && machine_.drained(target, since, moment());
    return drained || ended_ || retired_ || store_error_ || unsaved_change_ || obstacle_;
  });
  drain_targets_.erase(entry);
  if (drained && drain_targets_.empty()) drain_began_.reset();
  if (drained) return retired_ ? Result<void>() : save(Durability::durable);
  if (ended_ && !*ended_) return *ended_;
  if (ended_ || retired_) return make_error(ErrorCode::closed, "{} has stopped", job_.label);
  if (store_error_) return *store_error_;
  if (unsaved_change_) return *unsaved_change_;
  if (obstacle_) return *obstacle_;
  return make_error(ErrorCode::timed_out, "{} had not drained by the deadline", job_.label);
}

Result<void> Runner::wait(Deadline deadline) {
  Lock lock(mutex_);
  STELA_TRY(refuse_own_thread());
  if (!wait_until(changed_, lock, deadline, [&] { return ended_ || retired_; })) {
    return make_error(ErrorCode::timed_out, "{} was still running at the deadline", job_.label);
  }
  return ended_.value_or(Result<void>());
}

Result<void> Runner::refuse_own_thread() const {
  if (thread_ != std::this_thread::get_id() || retired_) return {};
  return make_error(ErrorCode::bad_input, "{} cannot be waited for from its own thread",
                    job_.label);
}

Moment Runner::moment() const {
  if (job_.simulated) return job_.simulated->clock();
  return {std::chrono::steady_clock::now(), std::chrono::system_clock::now()};
}

Step Runner::plan(Moment now) {
  const Position last = job_.end ? *job_.end : job_.feed->last();
  const Position cursor = machine_.ledger().cursor().position;
  const Result<void> room = last > cursor ? job_.feed->check_room() : Result<void>();
  if (room) {
    obstacle_.reset();
    return machine_.next(last, now);
  }
  if (!std::exchange(obstacle_, room.error())) note_error(room.error());
  changed_.notify_all();
  Step next = machine_.next(cursor, now);
  next.until = std::min(next.until, now.steady + store_retry_delay);
  return next;
}

Result<Deadline> Runner::step(Lock& lock, const std::stop_token& stop) {
  if (unsaved_change_) return retry_unsaved_change();
  const Moment now = moment();
  if (machine_.ledger().has_outdated_reads()) changed_.notify_all();
  const Step next = plan(now);
  announce_news(now);
  save_if_due(now);
  hand_over_dead_letters(lock);
  if (retired_) return at_once;
  if (!drain_targets_.empty() && machine_.drained(*drain_targets_.begin(), *drain_began_, now)) {
    changed_.notify_all();
  }
  if (next.action == Step::Action::send) {
    STELA_TRY(send(lock, stop));
    return at_once;
  }
  if (next.action == Step::Action::wait) {
    return reached_end(now) ? at_once : std::min(next.until, save_due_);
  }
  const Result<void> outcome = read(lock);
  store_error_.reset();
  if (outcome) return at_once;
  if (job_.end || retired_) return outcome.error();
  store_error_ = outcome.error();
  note_error(outcome.error());
  save_if_due(now);
  changed_.notify_all();
  return std::min<Deadline>(now.steady + store_retry_delay, save_due_);
}

Deadline Runner::retry_unsaved_change() {
  if (check_writable() && save(Durability::durable)) {
    unsaved_change_.reset();
    return at_once;
  }
  note_error(located("delivery waits until a change is saved", *unsaved_change_));
  return moment().steady + store_retry_delay;
}

Result<void> Runner::read(Lock& lock) {
  Window& window = machine_.window();
  {
    const Unlocked unlocked(lock);
    if (job_.progress) job_.progress(window.cursor);
    STELA_TRY(job_.feed->fill(window));
  }
  machine_.admit();
  {
    const Unlocked unlocked(lock);
    const Calling calling(*job_.meters);
    shaper_.shape(window);
  }
  if (window.fault) job_.meters->count(window.fault->verdict);
  if (!retired_) machine_.begin(moment());
  return {};
}

Result<void> Runner::send(Lock& lock, const std::stop_token& stop) {
  const std::span<Message> batch = machine_.batch();
  {
    const Unlocked unlocked(lock);
    const auto transmit = [&](std::span<Message> messages) {
      const Calling calling(*job_.meters);
      send_guarded(*job_.sink, messages, stop);
      job_.meters->sends.observe(std::chrono::steady_clock::now() - calling.began);
    };
    if (const auto tracer = job_.calls_handler ? nullptr : TracerSlot::of(job_.store).get()) {
      send_traced(tracer, batch, transmit);
    } else {
      transmit(batch);
    }
  }
  if (retired_) return {};
  machine_.report(moment());
  Result<void> outcome;
  std::uint64_t accepted = 0;
  for (const Message& message : batch) {
    const Verdict verdict = message.outcome.verdict;
    if (verdict == Verdict::accepted) {
      ++accepted;
      continue;
    }
    job_.meters->count(verdict);
    if (verdict == Verdict::gone && outcome) outcome = Error{ErrorCode::io, message.outcome.error};
  }
  job_.meters->count(Verdict::accepted, accepted);
  return outcome;
}

bool Runner::reached_end(Moment now) const {
  return job_.end && machine_.drained(*job_.end, {}, now);
}

// Such a save is not synced: losing it only repeats events, and appends need not wait for it.
void Runner::save_if_due(Moment now) {
  if (!machine_.ledger().changes().any) {
    save_due_ = Deadline::max();
    return;
  }
  if (save_due_ == Deadline::max()) save_due_ = now.steady + job_.save_interval;
  if (now.steady < save_due_) return;
  if (const Result<void> saved = save(Durability::buffered); !saved) {
    note_error(located("cannot save the cursor", saved.error()));
    save_due_ = now.steady + store_retry_delay;
  }
}

Result<void> Runner::save(Durability durability) {
  Ledger& ledger = machine_.ledger();
  if (job_.tables) {
    STELA_TRY(job_.tables->save(ledger, durability));
  } else {
    ledger.mark_saved();
  }
  save_due_ = Deadline::max();
  return {};
}

Result<void> Runner::check_writable() const {
  return job_.tables ? STELA_TRY(vitals_of(job_.store)).writable : Result<void>();
}

void Runner::note_error(const Error& error) {
  Cursor& cursor = machine_.ledger().edit_cursor();
  if (cursor.last_error != error.message) {
    log(LogLevel::error, fmt::format("{}: {}", job_.label, error.message));
  }
  cursor.last_error = error.message;
  cursor.last_error_time = moment().wall;
}

void Runner::announce_news(Moment now) {
  Ledger& ledger = machine_.ledger();
  const Cursor& cursor = ledger.cursor();
  if (!std::exchange(in_outage_, cursor.outage_since.has_value()) && in_outage_) {
    job_.meters->outages.add();
  }
  // A destination that flaps is reported only now and then.
  if (cursor.outage_since && !outage_logged_ && now.steady >= next_outage_warning_) {
    log(LogLevel::warning,
        fmt::format("{}: waiting out an outage: {}", job_.label, cursor.last_error));
    outage_logged_ = true;
    next_outage_warning_ = now.steady + 10s;
  } else if (!cursor.outage_since && std::exchange(outage_logged_, false)) {
    log(LogLevel::warning, fmt::format("{}: the outage is over", job_.label));
  }
  for (const Publication& dead : ledger.take_dead_letters()) {
    log(LogLevel::error, fmt::format("{}: the event at position {} of {} is a dead letter: {}",
                                     job_.label, dead.position, dead.stream, dead.error));
    job_.meters->dead_letters.add();
    if (job_.on_dead_letter) untold_.push_back(dead);
    save_due_ = {};  // an operator who reads that will look for it
  }
}

void Runner::hand_over_dead_letters(Lock& lock) {
  // After a failed save they wait for the next one.
  if (untold_.empty() || machine_.ledger().changes().any) return;
  is_telling_ = true;
  {
    const Unlocked unlocked(lock);
    if (job_.tables) (void)job_.store.sync();  // a failure is logged, and stops the store
    const Calling calling(*job_.meters);
    for (const Publication& dead : untold_) job_.on_dead_letter(dead);
  }
  untold_.clear();
  is_telling_ = false;
}

}  // namespace stela::delivery
