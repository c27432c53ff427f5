#pragma once

#include <vector>

#include <stela/health.hpp>

#include "consume/receiver.hpp"
#include "operations/observe/survey.hpp"
#include "relay/relay_thread.hpp"
#include "store/vitals.hpp"

namespace stela {

/// The facts behind both metrics and health.
struct Observation {
  /// By the store's clock.
  Time time;
  Result<std::shared_ptr<const Survey>> survey;
  Vitals vitals;
  std::vector<RelayThread::Metered> deliveries;
  std::vector<consume::Reception> receptions{};
};

/// Fails only with `closed`.
Result<Observation> observe(const Store& store, std::chrono::milliseconds patience);

Health health_of(const Observation& observed);

}  // namespace stela
