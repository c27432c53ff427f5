#include "base/errors.hpp"
#include "operations/diagnosis.hpp"
#include "operations/observe/observation.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

using Problems = std::vector<std::string>;

/// Sorts what is wrong by whether it keeps the store from taking appends.
struct Findings {
  Problems blocking;
  Problems others;

  void add(const Problem& problem) {
    if (problem.severity != Severity::error) return;
    // The observation itself has fresher news of these.
    if (problem.kind == "commit_stuck" || problem.kind == "source_outage") return;
    const bool blocks = problem.kind == "write_failed" || problem.kind == "low_disk" ||
                        problem.kind == "service_silent";
    (blocks ? blocking : others).push_back(problem.text);
  }

  void add(const Error& unreadable) {
    const bool blocks = unreadable.code == ErrorCode::damaged || unreadable.code == ErrorCode::io;
    (blocks ? blocking : others)
        .push_back(fmt::format("The status cannot be read: {}.", unreadable.message));
  }

  /// These hold even when the survey is stuck or old.
  void add(const Vitals& vitals) {
    if (!vitals.writable && blocking.empty()) blocking.push_back(vitals.writable.error().message);
    if (const auto stuck = diagnose_commit(vitals.longest_wait)) blocking.push_back(stuck->text);
  }

  void add(const consume::Reception& reception) {
    if (!reception.trouble.empty()) others.push_back(describe_trouble(reception));
  }
};

}  // namespace

Health health_of(const Observation& observed) {
  Findings findings;
  if (!observed.survey) {
    findings.add(observed.survey.error());
  } else if (const Result<StoreStatus>& status = (*observed.survey)->status) {
    for (const Problem& problem : diagnose(*status)) findings.add(problem);
  } else {
    findings.add(status.error());
  }
  findings.add(observed.vitals);
  for (const consume::Reception& reception : observed.receptions) findings.add(reception);

  Health health{.ready = findings.blocking.empty(), .problems = std::move(findings.blocking)};
  health.problems.insert(health.problems.end(), findings.others.begin(), findings.others.end());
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
