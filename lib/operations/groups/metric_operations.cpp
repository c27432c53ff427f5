#include <array>

#include "base/text.hpp"
#include "operations/json_object.hpp"
#include "operations/observe/exposition.hpp"
#include "operations/observe/observation.hpp"
#include "operations/operation.hpp"
#include "operations/reports.hpp"

namespace stela {
namespace {

using namespace std::chrono_literals;

/// A store that was opened only for this has nothing in its caches.
std::chrono::milliseconds patience_with(const Store& store) { return is_live(store) ? 900ms : 30s; }

/// In the service, reading it needs locks that a stuck commit can hold.
Result<StoreStatus> status_in_time(const Store& store) {
  if (!is_live(store)) return status_of(store);
  StoreStatus status = STELA_TRY(observe(store, patience_with(store))).status;
  if (status.unread && status.unread->code != ErrorCode::timed_out) return *status.unread;
  return status;
}

Result<void> report_status(const Call& call) {
  call.report(to_json(STELA_TRY(status_in_time(call.store))));
  return {};
}

Result<void> report_metrics(const Call& call) {
  const std::string format = call.arguments.text("format").value_or("json");
  if (format != "json" && format != "prometheus") {
    return make_error(ErrorCode::bad_input, "format: {} is neither json nor prometheus",
                      excerpt(format));
  }
  const Metrics measured = STELA_TRY(metrics(call.store, patience_with(call.store)));
  JsonObject report;
  report.flag("live", is_live(call.store));
  if (format == "json") {
    report.raw("metrics", to_json(measured));
  } else {
    report.text("text", measured.prometheus_text());
  }
  call.report(report.str());
  return {};
}

Result<void> report_health(const Call& call) {
  call.report(to_json(health(call.store, patience_with(call.store)), is_live(call.store)));
  return {};
}

constexpr std::array operations{
    Operation{"status", Operation::Needs::reader, "", report_status},
    Operation{"metrics", Operation::Needs::reader, "format", report_metrics,
              Operation::From::service},
    Operation{"health", Operation::Needs::reader, "", report_health, Operation::From::service},
};

}  // namespace

Operations metric_operations() { return operations; }

}  // namespace stela
