#include <algorithm>
#include <array>
#include <filesystem>

#include <stela/conformance.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/uuid.hpp"
#include "conformance/checks.hpp"
#include "transport/message_decoder.hpp"

namespace stela::conformance {
namespace {

struct Check {
  std::string_view name;
  void (*make)(Trial&);
};

constexpr std::array<Check, 8> checks{{
    {"fields", check_fields},
    {"order", check_order},
    {"oversized", check_oversized},
    {"redelivery", check_redelivery},
    {"back-pressure", check_back_pressure},
    {"caught-up", check_caught_up},
    {"stop", check_stop},
    {"outage", check_outage},
}};

std::string flaw_in(const Subject& subject) {
  if (!subject.make_transport) return "make_transport is not set";
  if (!subject.make_source == !subject.take_arrivals) {
    return "exactly one of make_source and take_arrivals must be set";
  }
  for (const std::string& name : subject.only) {
    if (std::ranges::count(checks, name, &Check::name) == 0) {
      return "there is no check named " + excerpt(name);
    }
  }
  return {};
}

Finding run_check(const Check& check, const Subject& subject) {
  Finding finding{std::string(check.name)};
  std::filesystem::path folder;
  try {
    folder = std::filesystem::temp_directory_path() / ("stela-conformance-" + Uuid::random().str());
    Trial trial(subject, folder);
    check.make(trial);
    trial.stop_relay();
    trial.stop_reading();
  } catch (const Skipped& reason) {
    finding = {finding.check, Grade::skipped, reason.what()};
  } catch (...) {
    finding = {finding.check, Grade::failed, current_exception_text()};
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  return finding;
}

}  // namespace

bool Report::passed() const {
  return std::ranges::count(findings, Grade::failed, &Finding::grade) == 0;
}

std::string Report::text() const {
  constexpr std::array grades{"passed", "FAILED", "skipped"};
  std::string lines;
  for (const auto& [check, grade, detail] : findings) {
    lines += fmt::format("{:8}{}{}{}\n", grades.at(static_cast<std::size_t>(grade)), check,
                         detail.empty() ? "" : ": ", detail);
  }
  return lines;
}

std::vector<std::string_view> check_names() {
  std::vector<std::string_view> names(checks.size());
  std::ranges::transform(checks, names.begin(), &Check::name);
  return names;
}

Report run(const Subject& subject) {
  if (std::string flaw = flaw_in(subject); !flaw.empty()) {
    return {{{"subject", Grade::failed, std::move(flaw)}}};
  }
  Report report;
  for (const Check& check : checks) {
    if (subject.only.empty() || std::ranges::count(subject.only, check.name) != 0) {
      report.findings.push_back(run_check(check, subject));
    }
  }
  return report;
}

Result<RecordedEvent> parse_cloudevent(std::string_view json) {
  Result<RecordedEvent> event = make_error(ErrorCode::bad_input, "the JSON holds no event");
  const WireMessage message{.content_type = structured_content_type, .body = json};
  MessageDecoder({}).decode(message, {}, [&](const Inbound& decoded) {
    event = RecordedEvent(decoded.event);
    if (!decoded.error.empty()) event = Error{ErrorCode::bad_input, std::string(decoded.error)};
  });
  return event;
}

}  // namespace stela::conformance
