#include <sstream>

#include "base/time_text.hpp"
#include "declaration.hpp"
#include "help.hpp"
#include "operations/json_object.hpp"
#include "operations/reports.hpp"
#include "table.hpp"

namespace stela::cli {
namespace {

using enum Table::Align;

std::string shortened(const Report& time) {
  return to_the_second(parse_rfc3339(time.text()).value());
}

std::string describe(const Report& service) {
  const std::string& state = service["state"].text();
  if (state == "none") return "none has the store open";
  return service["process"].text() + (state == "silent"        ? ", not answering"
                                      : state == "unreachable" ? ", with no socket for this user"
                                                               : "");
}

void print_store(Output& out, const Report& status) {
  const auto print = [&](std::string_view label, std::string_view value) {
    out.line(out.paint(Colour::bold, fmt::format("{:<13}", label)) + printable(value));
  };
  print("Source", status["source"].text());
  const std::uint64_t removed = status["removed"].number();
  print("Events", grouped(status["position"].number() - removed) +
                      (removed == 0 ? "" : fmt::format(", and {} removed", grouped(removed))));
  print("Streams", grouped(status["streams"].number()));
  if (status["commit_time"]) print("Last commit", shortened(status["commit_time"]));
  print("Service", describe(status["service"]));
}

const char* state_of(const Report& relay, std::string_view service) {
  if (relay["paused"]) return "paused";
  if (relay["running"]) return relay["outage_since"] ? "outage" : "running";
  return service == "none" || service == "answers" ? "stopped" : "unknown";
}

void print_relays(Output& out, const Report& status) {
  if (!status["relays"].items().empty()) out.line("");
  Table table(out, {{"RELAY", left, Colour::cyan},
                    {"STATE"},
                    {"CURSOR", right},
                    {"PENDING", right},
                    {"HELD", right},
                    {"DEAD", right},
                    {"TO"}});
  for (const Report& relay : status["relays"].items()) {
    const std::string& topic = relay["topic"].text();
    table.add({relay["name"].text(), state_of(relay, status["service"]["state"].text()),
               std::to_string(relay["cursor"].number()), grouped(relay["pending"].number()),
               grouped(relay["held"].number()), grouped(relay["dead"].number()),
               relay["transport"].text() + (topic.empty() ? "" : ' ' + topic)});
  }
}

void print_projections(Output& out, const std::vector<Report>& projections) {
  if (!projections.empty()) out.line("");
  Table table(
      out,
      {{"PROJECTION", left, Colour::cyan}, {"VERSION", right}, {"POSITION", right}, {"STATE"}});
  for (const Report& projection : projections) {
    const auto add = [&](const Report& build, const char* state) {
      if (!build) return;
      table.add({projection["name"].text(), std::to_string(build["version"].number()),
                 std::to_string(build["position"].number()),
                 build["error"].text().empty() ? state : "stopped"});
    };
    add(projection["live"], "serving");
    add(projection["next"], "being built");
  }
}

void print_problem(Output& out, const Report& problem) {
  constexpr std::size_t margin = 9;
  constexpr std::size_t columns = 80;
  const std::string& severity = problem["severity"].text();
  std::string line = out.paint(severity == "error" ? Colour::red : Colour::yellow,
                               fmt::format("{:<{}}", severity + ':', margin - 1));
  std::size_t width = margin;
  std::istringstream words(printable(problem["text"].text()));
  for (std::string word; words >> word;) {
    if (width > margin && width + display_width(word) > columns) {
      out.line(std::exchange(line, std::string(margin - 1, ' ')));
      width = margin;
    }
    line += ' ' + word;
    width += display_width(word) + 1;
  }
  out.line(line);
  if (const std::string& run = problem["run"].text(); !run.empty()) {
    out.line(fmt::format("{:>{}}{}", "run: ", margin, out.paint(Colour::bold, run)));
  }
}

void print_status(Output& out, const Report& status) {
  print_store(out, status);
  print_relays(out, status);
  print_projections(out, status["projections"].items());
  for (const Report& problem : status["problems"].items()) {
    out.line("");
    print_problem(out, problem);
  }
  if (status["problems"].items().empty()) {
    out.line('\n' + out.paint(Colour::green, "No problem found."));
  }
}

struct StatusCommand {
  static Result<void> run(Invocation& call) {
    Result<void> shown =
        call.perform("status", {}, [&](const Report& status) { print_status(call.out, status); });
    if (shown || shown.error().code != ErrorCode::damaged) return shown;
    const std::string damage = to_json(diagnose_damage(call.store_path, shown.error()));
    if (call.json) {
      call.out.line(JsonObject().raw("problems", '[' + damage + ']').str());
    } else {
      print_problem(call.out, STELA_TRY(Report::parse(damage)));
    }
    return shown;
  }
};

struct AuditCommand {
  Arguments arguments{};

  Result<void> run(Invocation& call) const {
    Table table(call.out, {{"TIME", left, Colour::dim},
                           {"WHO", left, Colour::cyan},
                           {"ACTION", left, Colour::yellow},
                           {"TARGET"}});
    bool printed_any = false;
    STELA_TRY(call.perform("audit", arguments, [&](const Report& entry) {
      printed_any = true;
      table.add({shortened(entry["time"]), entry["who"].text(), entry["action"].text(),
                 entry["target"].text()});
    }));
    if (!printed_any && !call.json) tell("The audit trail is empty.");
    return {};
  }
};

}  // namespace

void declare_status(Syntax program) {
  const Declaration<StatusCommand> status(program, help::status, Access::reads);
  Declaration<AuditCommand> audit(program, help::audit, Access::reads);
  audit.pass("--limit N", argument::number, "At most this many entries");
}

}  // namespace stela::cli
