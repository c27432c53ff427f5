#include "base/errors.hpp"
#include "operations/observe/diagnosis.hpp"
#include "operations/observe/observation.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

/// Whether it keeps the store from taking appends.
bool blocks(const Problem& problem, const StoreStatus& status) {
  if (status.unread && problem.kind == "incomplete") {
    return status.unread->code == ErrorCode::damaged || status.unread->code == ErrorCode::io;
  }
  return problem.kind == "write_failed" || problem.kind == "low_disk" ||
         problem.kind == "service_silent" || problem.kind == "commit_stuck";
}

}  // namespace

Health health_of(const Observation& observed) {
  std::vector<std::string> blocking;
  std::vector<std::string> others;
  for (const Problem& problem : diagnose(observed.status)) {
    if (problem.severity != Severity::error) continue;
    (blocks(problem, observed.status) ? blocking : others).push_back(problem.text);
  }
  Health health{.ready = blocking.empty(), .problems = std::move(blocking)};
  health.problems.insert(health.problems.end(), others.begin(), others.end());
  health.healthy = health.problems.empty();
  return health;
}

Health health(const Store& store, std::chrono::milliseconds patience) {
  const Result<Observation> observed = observe(store, patience);
  Health found = observed ? health_of(*observed) : Health{.problems = {observed.error().message}};
  if (Tenancy::bound(store)) found.problems.clear();  // they name other tenants' streams
  return found;
}

}  // namespace stela
