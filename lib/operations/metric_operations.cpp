#include <array>

#include "base/text.hpp"
#include "operations/json_object.hpp"
#include "operations/observe/exposition.hpp"
#include "operations/operation.hpp"
#include "store/companion.hpp"

namespace stela {
namespace {

using namespace std::chrono_literals;

bool is_live(const Store& store) { return options_of(store).mode != OpenMode::read_only; }

/// A store that was opened only for this has nothing in its caches.
std::chrono::milliseconds patience_with(const Store& store) { return is_live(store) ? 900ms : 30s; }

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
    Operation{"metrics", Operation::Needs::reader, "format", report_metrics},
    Operation{"health", Operation::Needs::reader, "", report_health},
};

}  // namespace

Operations metric_operations() { return operations; }

}  // namespace stela
