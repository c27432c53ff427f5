#pragma once

#include <vector>

#include <stela/operations/health.hpp>

#include "consume/receiver.hpp"
#include "operations/observe/survey.hpp"
#include "relay/relay_thread.hpp"
#include "store/vitals.hpp"

namespace stela {

/// The facts behind metrics, health and a live store's status.
struct Observation {
  /// The survey's, with what the store has in memory now, which holds even if that is stuck or old.
  StoreStatus status;
  Result<std::shared_ptr<const Survey>> survey;
  Vitals vitals;
  std::vector<RelayThread::Metered> deliveries;
  std::vector<consume::Reception> receptions;
};

/// Fails only with `closed`.
Result<Observation> observe(const Store& store, std::chrono::milliseconds patience);

Health health_of(const Observation& observed);

}  // namespace stela
