#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include <stela/transport/source.hpp>

namespace stela::testing {

/// A broker's queue in memory. Each run starts at the first message that is not acknowledged.
class Queue final : public Source {
 public:
  /// Called with the number of messages that are acknowledged, just before they are.
  std::function<void(std::size_t)> on_acknowledge;

  void push(const EventView& event, std::string error = {}) {
    const std::lock_guard lock(mutex_);
    messages_.emplace_back(RecordedEvent(event), std::move(error));
    changed_.notify_all();
  }

  std::size_t acknowledged() {
    const std::lock_guard lock(mutex_);
    return acknowledged_;
  }

  /// As if the acknowledgements had been lost.
  void rewind() {
    const std::lock_guard lock(mutex_);
    acknowledged_ = 0;
  }

  Destination origin() const override { return {"queue", "orders"}; }

  Result<void> run(Intake& intake, std::stop_token stop) override {
    std::unique_lock lock(mutex_);
    std::size_t next = first_of_run_ = acknowledged_;
    do {
      for (; next < messages_.size() && intake.has_room(); ++next) {
        intake.accept({.event = messages_[next].first, .error = messages_[next].second});
      }
      if (next == messages_.size()) intake.caught_up();
    } while (
        changed_.wait(lock, stop, [&] { return next < messages_.size() && intake.has_room(); }));
    return {};
  }

  void acknowledge(Receipt through) override {
    const std::lock_guard lock(mutex_);
    if (on_acknowledge) on_acknowledge(first_of_run_ + through.value);
    acknowledged_ = first_of_run_ + through.value;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<std::pair<RecordedEvent, std::string>> messages_;
  std::size_t first_of_run_ = 0;
  std::size_t acknowledged_ = 0;
};

}  // namespace stela::testing
