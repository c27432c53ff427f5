#include <absl/strings/str_split.h>

#include "declaration.hpp"
#include "operations/socket/ask_or_read.hpp"

namespace stela::cli {
namespace {

constexpr Help metrics_help{
    "metrics", "Print the store's metrics in Prometheus's text format",
    R"(A running service gives all of them. Without one, the files give the backlogs and the disk.

Examples:
  stela metrics orders.db
  stela metrics orders.db --json)"};

constexpr Help health_help{"health", "Check the store, and exit with 1 if it needs an operator",
                           R"(Examples:
  stela health orders.db
  stela health orders.db --ready          # only whether it takes appends: ignores brokers
  stela health orders.db --ready --live   # and a running service must answer)"};

/// The one report of an operation: the live service's, or else what the files show.
Result<std::string> report_of(Invocation& call, const operator_socket::Request& request) {
  std::string json;
  const auto keep = [&](std::string_view report) { json = report; };
  const auto open = [&] { return call.open(OpenMode::read_only); };
  STELA_TRY(operator_socket::ask_or_read(call.store_path, request, open, keep));
  return json;
}

struct MetricsCommand {
  static Result<void> run(Invocation& call) {
    const Arguments arguments = Arguments().add("format", call.json ? "json" : "prometheus");
    const std::string json = STELA_TRY(report_of(call, {"metrics", arguments}));
    if (call.json) {
      call.out.line(json);
      return {};
    }
    const Report report = STELA_TRY(Report::parse(json));
    for (const auto line : absl::StrSplit(report["text"].text(), '\n', absl::SkipEmpty())) {
      call.out.line({line.data(), line.size()});  // names have no control characters
    }
    return {};
  }
};

struct HealthCommand {
  bool only_readiness = false;
  bool needs_service = false;

  Result<void> run(Invocation& call) const {
    const std::string json = STELA_TRY(report_of(call, {"health"}));
    const Report health = STELA_TRY(Report::parse(json));
    if (call.json) {
      call.out.line(json);
    } else {
      print(call.out, health);
    }
    if (needs_service && !health["live"]) return Error{ErrorCode::io, "no service has answered"};
    if (!health["ready"]) return Error{ErrorCode::io, "the store is not ready"};
    if (only_readiness || health["healthy"]) return {};
    return Error{ErrorCode::io, "the store is not healthy"};
  }

  static void print(Output& out, const Report& health) {
    out.line((health["healthy"] ? out.paint(Colour::green, "Healthy")
              : health["ready"] ? out.paint(Colour::yellow, "Ready, but not healthy")
                                : out.paint(Colour::red, "Not ready")) +
             (health["live"] ? "." : ", as far as the files show."));
    for (const Report& problem : health["problems"].items()) {
      out.line("- " + printable(problem.text()));
    }
  }
};

}  // namespace

void declare_metrics(Syntax program) {
  const Declaration<MetricsCommand> metrics(program, metrics_help, Access::reads);
  Declaration<HealthCommand> health(program, health_help, Access::reads);
  health.flag("--ready", health->only_readiness, "Fail only if appends would");
  health.flag("--live", health->needs_service, "Also fail if no running service answers");
}

}  // namespace stela::cli
