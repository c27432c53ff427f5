#include "follow/inlet.hpp"

#include <utility>

#include "base/errors.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace stela::following {
namespace {

/// Of what is unacknowledged. With one more event of any size, a batch still fits a commit.
constexpr std::size_t max_events = 16'384;
constexpr std::size_t max_bytes = 16 << 20;

bool is_from(const Inbound& message, const Sender& sender) {
  return message.store_id == sender.store_id && message.store_epoch == sender.store_epoch &&
         message.forked_after == sender.forked_after;
}

}  // namespace

bool Inlet::has_room() const {
  const std::lock_guard lock(mutex_);
  return taken_events_ + gathered_.size() < max_events &&
         taken_bytes_ + gathered_.events.bytes() < max_bytes;
}

Receipt Inlet::accept(const Inbound& message) {
  const std::lock_guard lock(mutex_);
  if (message.event.version == 0 && !std::exchange(has_warned_of_stranger_, true)) {
    log(LogLevel::warning,
        fmt::format("{}: ignoring messages that are no store's events, such as {}: {}", label_,
                    excerpt(message.event.id.str()),
                    message.error.empty() ? "it has no stream and streamversion" : message.error));
  }
  std::vector<Sender>& senders = gathered_.senders;
  if (senders.empty() || !is_from(message, senders.back())) {
    senders.push_back({.store_id = std::string(message.store_id),
                       .store_epoch = message.store_epoch,
                       .forked_after = message.forked_after});
  }
  gathered_.sender_places.push_back(static_cast<std::uint32_t>(senders.size() - 1));
  if (!gathered_.first_time) gathered_.first_time = message.event.time;
  gathered_.events.add(message.event);
  doorbell_.ring();
  return gathered_.after + gathered_.size();
}

void Inlet::caught_up() {
  const std::lock_guard lock(mutex_);
  gathered_.catches_up = true;
  doorbell_.ring();
}

void Inlet::set_trouble(std::string_view why) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(trouble_, why).empty() == why.empty()) return;
  log(LogLevel::warning, why.empty() ? fmt::format("{}: the outage is over", label_)
                                     : fmt::format("{}: waiting out an outage: {}", label_, why));
}

void Inlet::take(Batch& batch) {
  batch.events.clear();
  batch.sender_places.clear();
  batch.senders.clear();
  batch.first_time.reset();
  batch.catches_up = false;
  const std::lock_guard lock(mutex_);
  batch.after = gathered_.after + gathered_.size();
  std::swap(batch, gathered_);
  taken_events_ = batch.size();
  taken_bytes_ = batch.events.bytes();
  first_taken_time_ = batch.first_time;
}

void Inlet::make_room() {
  const std::lock_guard lock(mutex_);
  taken_events_ = taken_bytes_ = 0;
  first_taken_time_.reset();
}

consume::Reception Inlet::reception() const {
  const std::lock_guard lock(mutex_);
  return {.kind = "follower",
          .name = topic_,
          .received = gathered_.after.value + gathered_.size(),
          .unacknowledged = taken_events_ + gathered_.size(),
          .waiting_since = first_taken_time_ ? first_taken_time_ : gathered_.first_time,
          .trouble = trouble_};
}

}  // namespace stela::following
