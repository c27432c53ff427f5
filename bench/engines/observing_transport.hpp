#pragma once

#include <functional>
#include <memory>
#include <span>

#include <stela/transport/transport.hpp>

namespace stela::bench {

using BatchObserver = std::function<void(std::span<const Message>)>;

/// Accepts everything at once, after showing it to an observer.
class ObservingTransport : public Transport {
 public:
  explicit ObservingTransport(BatchObserver observe) : observe_(std::move(observe)) {}

  Destination destination() const override { return {.kind = "benchmark"}; }
  BatchLimits limits() const override { return {.keeps_order = true}; }

  void send(std::span<Message> batch, std::stop_token) override {
    observe_(batch);
    for (auto& message : batch) message.outcome.verdict = Verdict::accepted;
  }

 private:
  BatchObserver observe_;
};

inline std::shared_ptr<Transport> observing_transport(BatchObserver observe) {
  return std::make_shared<ObservingTransport>(std::move(observe));
}

/// Adds to `count`, which must outlive the sending and be read only after it.
inline std::shared_ptr<Transport> counting_transport(std::uint64_t& count) {
  return observing_transport([&count](std::span<const Message> batch) { count += batch.size(); });
}

/// Answers each message as a function does.
class Judging final : public Transport {
 public:
  explicit Judging(std::function<Outcome(const EventView&)> judge) : judge_(std::move(judge)) {}

  Destination destination() const override { return {.kind = "benchmark"}; }
  void send(std::span<Message> batch, std::stop_token /*stop*/) override {
    for (Message& message : batch) message.outcome = judge_(message.event);
  }

 private:
  std::function<Outcome(const EventView&)> judge_;
};

}  // namespace stela::bench
