#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include <stela/relay/relay.hpp>

#include "support/testing.hpp"

namespace stela::testing {

using Positions = std::vector<Position>;

/// A transport that gives each message the answer of a function, and records what it accepted.
class Scripted final : public Transport {
 public:
  using Answer = std::function<Outcome(const EventView&, const std::stop_token&)>;

  void answer_with(Answer answer) {
    const std::lock_guard lock(mutex_);
    answer_ = std::move(answer);
  }
  void reject(Position position) {
    answer_with([position](const EventView& event, const std::stop_token& /*stop*/) {
      return event.position == position ? Outcome::rejected("poison") : Outcome::accepted();
    });
  }
  Positions accepted() {
    const std::lock_guard lock(mutex_);
    return accepted_;
  }

  Destination destination() const override { return {"scripted", "orders"}; }
  void send(std::span<Message> batch, std::stop_token stop) override {
    for (Message& message : batch) {
      std::unique_lock lock(mutex_);
      const Answer answer = answer_;
      lock.unlock();
      message.outcome = answer ? answer(message.event, stop) : Outcome::accepted();
      lock.lock();
      if (message.outcome.verdict == Verdict::accepted) accepted_.push_back(message.event.position);
    }
  }

 private:
  std::mutex mutex_;
  Answer answer_;
  Positions accepted_;
};

inline constexpr RetryPolicy quick_retries{.max_attempts = 3,
                                           .first_delay = std::chrono::milliseconds(1),
                                           .max_probe_delay = std::chrono::milliseconds(1)};

inline Positions positions_in(MemoryTransport& memory) {
  Positions positions;
  for (const auto& received : memory.take()) positions.push_back(received.event.position);
  return positions;
}

struct RelayFixture {
  TempFolder folder;
  Store store = Store::open(folder / "db").value();
  std::shared_ptr<Scripted> transport = std::make_shared<Scripted>();
  std::shared_ptr<MemoryTransport> memory = std::make_shared<MemoryTransport>();

  /// One event for each letter, in the stream of that name.
  void append(std::string_view streams) const {
    Commit commit;
    for (const char letter : streams) {
      commit.append(std::string(1, letter), Expect::any, {{.type = "Tested", .data = "1"}});
    }
    store.commit(commit).value();
  }

  void append_at(std::int64_t seconds, std::string_view stream = "a") const {
    store.append(stream, Expect::any, {{.type = "Tested", .time = seconds_after_epoch(seconds)}})
        .value();
  }

  Relay start(RelayOptions options = {.retry = quick_retries}) const {
    return Relay::start(store, "billing", transport, std::move(options)).value();
  }

  void reopen(StoreOptions options = {}) {
    store.close().value();
    store = Store::open(folder / "db", std::move(options)).value();
  }
};

inline RelayStatus drain(const Relay& relay) { return relay.drain(patiently()).value(); }

}  // namespace stela::testing
