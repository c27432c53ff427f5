#include "consume/inbox/arrivals.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/log.hpp"
#include "store/companion.hpp"
#include "store/format/checksum.hpp"

namespace stela::consume {
namespace {

std::size_t bytes_of(const Arrivals::Held& held) {
  std::size_t bytes = sizeof held + held.event.data.size() + held.error.size();
  for (const std::string_view tag : held.event.tags) bytes += tag.size();
  for (const auto& [name, value, kind] : held.event.attributes) bytes += name.size() + value.size();
  return bytes;
}

// Its names become parts of keys, it must fit in a row, and a source may be anyone's.

Result<void> check_place(const EventView& event) {
  STELA_TRY(check_name("stream name", event.stream));
  return check_context(ContextView{.tenant = event.context.tenant});
}

Result<void> check_rest(const EventView& event) {
  STELA_TRY(check_name("source", event.source));
  STELA_TRY(check_name("id", event.id.chosen()));
  if (event.data.size() > limits::payload_bytes || event.tags.size() > limits::tags ||
      event.attributes.size() > limits::attributes) {
    return make_error(ErrorCode::limit_exceeded, "it is larger than an event may be");
  }
  return check_context(event.context);
}

}  // namespace

Arrivals::Arrivals(Store store, std::shared_ptr<Source> source, std::size_t handlers,
                   const ConsumerOptions& options)
    : store_(std::move(store)),
      source_(std::move(source)),
      origin_(source_->origin()),
      max_messages_(options.max_unacknowledged),
      max_bytes_(options.max_unacknowledged_bytes),
      doorbells_(handlers),
      released_(handlers) {
  for (auto& doorbell : doorbells_) doorbell = std::make_shared<Doorbell>();
}

bool Arrivals::has_room() const {
  const std::lock_guard lock(mutex_);
  return held_.size() < max_messages_ && bytes_ < max_bytes_;
}

Arrivals::Held Arrivals::hold(const Inbound& message) const {
  EventView event = message.event;
  event.commit_time = clock_of(store_);
  std::string id = event.id.str();
  event.id = EventIdView(id);
  std::string error(message.error);
  std::string stream;
  if (const auto placed = check_place(event); !placed || !error.empty()) {
    if (error.empty()) error = placed.error().message;
    // Its stream cannot be known, so it holds back no other message.
    event.stream = stream = fmt::format("undecodable-{:016x}", checksum(id));
    event.context = {};
  }
  if (const auto valid = check_rest(event); !valid) {
    if (error.empty()) error = valid.error().message;
    event.data = event.data.substr(0, limits::payload_bytes);
    event.tags = {};
    event.attributes = {};
  }
  return {RecordedEvent(event), std::move(error)};
}

Receipt Arrivals::accept(const Inbound& message) {
  Held held = hold(message);
  std::unique_lock lock(mutex_);
  bytes_ += bytes_of(held);
  held_.push_back(std::move(held));
  const Receipt receipt = last_ = acknowledged_ + held_.size();
  lock.unlock();
  for (const auto& doorbell : doorbells_) doorbell->ring();
  return receipt;
}

void Arrivals::caught_up() {
  const std::lock_guard lock(mutex_);
  caught_up_ = true;
  changed_.notify_all();
}

void Arrivals::set_trouble(std::string_view why) {
  std::unique_lock lock(mutex_);
  const bool is_news = trouble_.empty() != why.empty();
  trouble_ = why;
  lock.unlock();
  if (!is_news) return;
  log(LogLevel::warning, fmt::format("consuming from {} \"{}\": {}", origin_.kind, origin_.topic,
                                     why.empty() ? "the broker is back" : why));
}

void Arrivals::read(Receipt first, Receipt last, Visitor<Receipt, const Held&> visit) const {
  const std::lock_guard lock(mutex_);
  last = std::min(last, last_.load());
  for (Receipt next = std::max(first, acknowledged_ + 1); next <= last; ++next) {
    if (!visit(next, held_[next.value - acknowledged_.value - 1])) return;
  }
}

void Arrivals::release(std::size_t handler, Receipt through) {
  const std::lock_guard in_order(releasing_);
  released_[handler] = through;
  const Receipt safe = std::ranges::min(released_);
  std::unique_lock lock(mutex_);
  if (safe <= acknowledged_) return;
  for (; acknowledged_ < safe; ++acknowledged_) {
    bytes_ -= bytes_of(held_.front());
    held_.pop_front();
  }
  lock.unlock();
  source_->acknowledge(safe);
}

void Arrivals::end(Result<void> outcome) {
  if (!outcome) log(LogLevel::error, "a consumer's source has failed: " + outcome.error().message);
  const std::lock_guard lock(mutex_);
  if (!outcome) trouble_ = outcome.error().message;
  if (!ended_) ended_ = std::move(outcome);
  changed_.notify_all();
}

Result<void> Arrivals::wait_until_caught_up(Deadline deadline) {
  std::unique_lock lock(mutex_);
  wait_until(changed_, lock, deadline, [&] { return caught_up_ || ended_; });
  if (ended_ && !*ended_) return *ended_;
  if (caught_up_) return {};
  if (ended_) return make_error(ErrorCode::closed, "the consumer has stopped");
  return make_error(ErrorCode::timed_out, "the consumer had not caught up by the deadline{}{}",
                    trouble_.empty() ? "" : ": ", trouble_);
}

Result<void> Arrivals::wait_until_ended(Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (wait_until(changed_, lock, deadline, [&] { return ended_.has_value(); })) return *ended_;
  return make_error(ErrorCode::timed_out, "the consumer was still running at the deadline");
}

ConsumerStatus Arrivals::status() const {
  const std::lock_guard lock(mutex_);
  return {.origin = origin_,
          .received = last_.load().value,
          .unacknowledged = held_.size(),
          .trouble = trouble_};
}

Reception Arrivals::reception() const {
  const std::lock_guard lock(mutex_);
  return {.kind = "consumer",
          .received = last_.load().value,
          .unacknowledged = held_.size(),
          .waiting_since = held_.empty() ? std::nullopt : std::optional(held_.front().event.time),
          .trouble = trouble_};
}

}  // namespace stela::consume
