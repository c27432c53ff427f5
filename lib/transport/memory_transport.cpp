#include <algorithm>
#include <condition_variable>
#include <deque>
#include <iterator>
#include <mutex>

#include <stela/transport/transport.hpp>

namespace stela {

struct MemoryTransport::Queue {
  std::size_t max_events;
  std::size_t max_bytes;

  std::mutex mutex{};
  std::condition_variable_any changed{};
  std::deque<Received> items{};
  std::size_t bytes = 0;

  /// An empty queue takes an event of any size, or that event would wait for ever.
  bool has_room_for(const EventView& event) const {
    return items.empty() || (items.size() < max_events && bytes + event.data.size() <= max_bytes);
  }
};

MemoryTransport::MemoryTransport(std::size_t max_events, std::size_t max_bytes)
    : queue_(new Queue{max_events, max_bytes}) {}

MemoryTransport::~MemoryTransport() = default;

std::optional<MemoryTransport::Received> MemoryTransport::receive(Deadline deadline) {
  std::unique_lock lock(queue_->mutex);
  if (!queue_->changed.wait_until(lock, deadline, [&] { return !queue_->items.empty(); })) {
    return std::nullopt;
  }
  Received oldest = std::move(queue_->items.front());
  queue_->items.pop_front();
  queue_->bytes -= oldest.event.data.size();
  queue_->changed.notify_all();
  return oldest;
}

std::vector<MemoryTransport::Received> MemoryTransport::take() {
  const std::lock_guard lock(queue_->mutex);
  std::vector<Received> all(std::make_move_iterator(queue_->items.begin()),
                            std::make_move_iterator(queue_->items.end()));
  queue_->items.clear();
  queue_->bytes = 0;
  queue_->changed.notify_all();
  return all;
}

Destination MemoryTransport::destination() const { return {.kind = "memory"}; }

BatchLimits MemoryTransport::limits() const {
  return {.max_events = std::min(queue_->max_events, BatchLimits().max_events),
          .keeps_order = true};
}

void MemoryTransport::send(std::span<Message> batch, std::stop_token stop) {
  std::unique_lock lock(queue_->mutex);
  for (Message& message : batch) {
    const auto has_room = [&] { return queue_->has_room_for(message.event); };
    if (!has_room()) {
      queue_->changed.notify_all();
      if (!queue_->changed.wait(lock, stop, has_room)) return;
    }
    queue_->items.push_back({RecordedEvent(message.event), std::string(message.topic)});
    queue_->bytes += message.event.data.size();
    message.outcome = Outcome::accepted();
  }
  lock.unlock();
  queue_->changed.notify_all();
}

}  // namespace stela
