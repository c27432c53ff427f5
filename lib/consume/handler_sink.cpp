#include "consume/handler_sink.hpp"

#include "base/errors.hpp"
#include "base/log.hpp"
#include "delivery/inbox_entry.hpp"
#include "delivery/traced_send.hpp"
#include "store/spans.hpp"

namespace stela::consume {
namespace {

/// A slow handler's batch is cut short, so that its progress is saved and acknowledged.
constexpr std::chrono::milliseconds longest_batch(50);
constexpr std::chrono::seconds longest_turn(60);

Outcome outcome_of(const Error& error) {
  switch (error.code) {
    case ErrorCode::busy:
    case ErrorCode::closed:
    case ErrorCode::read_only:
    case ErrorCode::write_failed:
    case ErrorCode::disk_full:
    case ErrorCode::outcome_unknown: return Outcome::unavailable(error.message);
    default: return Outcome::failed(error.message);
  }
}

}  // namespace

HandlerSink::HandlerSink(const Store& store, const std::optional<std::string>& name,
                         Handler handler, const RetryPolicy& retry)
    : store_(store),
      name_(name.value_or("")),
      tracer_(TracerSlot::of(store)),
      handler_(std::move(handler)),
      most_deaths_(std::max(retry.max_attempts, 3U) - 1),  // the first one finds nobody counting
      unit_(store) {
  if (name) crashes_.emplace(store, *name);
  detail::Work::of(unit_).commit_through([this](const Commit& commit) -> Result<Committed> {
    const std::lock_guard lock(committing_);
    if (retired_) return make_error(ErrorCode::closed, "the handler has been stopped");
    return store_.commit(commit, Durability::buffered);
  });
}

Result<void> HandlerSink::retire() {
  const std::lock_guard lock(committing_);
  retired_ = true;
  return crashes_->stopped();
}

void HandlerSink::send(std::span<Message> batch, std::stop_token stop) {
  Deadline now = std::chrono::steady_clock::now();
  const Deadline enough = now + longest_batch;
  std::size_t done = 0;
  for (Message& message : batch) {
    // The events that one stored event has become stay together.
    const bool may_end = done > 0 && message.event.position != batch[done - 1].event.position;
    if (may_end && (stop.stop_requested() || now > enough)) break;
    Result<Outcome> outcome = deliver(message);
    const Deadline began = std::exchange(now, std::chrono::steady_clock::now());
    if (std::exchange(has_called_, false)) meters_->handlings.observe(now - began);
    message.outcome = outcome ? *std::move(outcome) : outcome_of(outcome.error());
    ++done;
    if (message.outcome.verdict != Verdict::accepted) break;
  }
  if (const auto ended = end_batch(done); !ended) log(LogLevel::error, ended.error().message);
}

Result<Outcome> HandlerSink::call(const Message& message, const EventView& event, Record record) {
  const bool is_watched =
      crashes_ && (crashes_->is_wary() || message.attempt > 1 || message.redriven);
  if (!is_watched) return transact(event, message.attempt, record);
  const std::string identity = delivery::identity_of(event);
  const std::uint32_t deaths = crashes_->deaths(identity);
  if (deaths >= most_deaths_) {
    STELA_TRY(crashes_->leave(identity));
    return Outcome::unsendable("the process died in its handler on every attempt");
  }
  // Of the calls that were under way at a death, only one may be guilty, so they take turns.
  static std::timed_mutex suspects;
  std::unique_lock alone(suspects, std::defer_lock);
  if (deaths > 0)
    std::ignore = alone.try_lock_until(std::chrono::system_clock::now() + longest_turn);
  STELA_TRY(crashes_->enter(identity));
  Result<Outcome> outcome = transact(event, message.attempt + deaths, record);
  (void)crashes_->leave(identity);  // the outcome stands, and the store's next write will fail too
  return outcome;
}

Result<Outcome> HandlerSink::transact(const EventView& event, std::uint32_t attempt,
                                      Record record) {
  has_called_ = true;
  std::shared_ptr<Tracer> tracer = tracer_.get();
  if (!tracer) return transact_for(event, event, attempt, record);
  OpenSpan span(std::move(tracer), SpanKind::handle, name_, event.context, &event, attempt);
  EventView cause = event;
  span.stamp(cause.context);
  Result<Outcome> outcome = transact_for(cause, event, attempt, record);
  span.end(outcome ? delivery::span_error(*outcome) : outcome.error().message);
  return outcome;
}

Result<Outcome> HandlerSink::transact_for(const EventView& cause, const EventView& event,
                                          std::uint32_t attempt, Record record) {
  const auto scope = ContextScope::caused_by(cause);
  detail::Work& work = detail::Work::of(unit_);
  work.assign(event.context.tenant, attempt);
  std::optional<Outcome> declined;
  const auto body = [&]() -> Result<void> {
    declined.reset();
    Outcome outcome = STELA_TRY(handler_(event, unit_));
    if (outcome.verdict == Verdict::accepted) return record(work);
    declined = std::move(outcome);
    return Error{ErrorCode::handler_failed, declined->error};
  };
  const auto committed = work.transact(unit_, body, {});
  if (committed) return Outcome::accepted();
  if (!declined || committed.error().code != ErrorCode::handler_failed) return committed.error();
  if (declined->verdict == Verdict::unsent) declined->verdict = Verdict::failed;
  if (declined->verdict == Verdict::gone) declined->verdict = Verdict::unavailable;
  return std::move(*declined);
}

}  // namespace stela::consume
