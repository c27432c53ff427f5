#pragma once

#include <atomic>
#include <future>

#include <stela/operations/health.hpp>
#include <stela/operations/metrics.hpp>

#include "consume/queue.hpp"
#include "relay/fixture.hpp"
#include "support/process.hpp"
#include "support/stores.hpp"

namespace stela::testing {

using Catch::Contains;

inline constexpr std::chrono::seconds long_enough(60);

inline double value_of(const Store& store, std::string_view name, const Labels& labels = {}) {
  const Metrics measured = metrics(store, long_enough).value();
  const Metric* metric = measured.find(name, labels);
  INFO(name);
  REQUIRE(metric != nullptr);
  return metric->type == MetricType::histogram ? static_cast<double>(metric->count) : metric->value;
}

/// As a broker would bring it. It borrows `id`.
inline EventView message(std::string_view id, Time time = {}) {
  return {
      .stream = id, .type = "Ordered", .id = EventIdView(id), .time = time, .source = "urn:orders"};
}

/// Holds up other threads until it is opened.
class Gate {
 public:
  void pass() {
    is_reached_ = true;
    opened_.wait_until(patiently());
  }
  void await_arrival() const {
    wait_until([this] { return is_reached_.load(); });
  }
  void open() { opening_.set_value(); }

 private:
  std::atomic<bool> is_reached_ = false;
  std::promise<void> opening_;
  std::shared_future<void> opened_ = opening_.get_future();
};

}  // namespace stela::testing
