#include <filesystem>
#include <map>

#include "conformance/toy_broker.hpp"
#include "support/conformance.hpp"

namespace stela::testing {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using conformance::Subject;

std::string report_of(Subject subject, const std::string& check) {
  subject.only = {check};
  const conformance::Report report = conformance::run(subject);
  CHECK_FALSE(report.passed());
  return report.text();
}

TEST_CASE("the memory transport conforms") {
  std::map<std::string, std::shared_ptr<MemoryTransport>> queues;
  const auto queue = [&](const std::string& topic) {
    return queues.try_emplace(topic, std::make_shared<MemoryTransport>()).first->second;
  };
  const auto take = [&](const std::string& topic) {
    std::vector<RecordedEvent> events;
    for (const auto& received : queue(topic)->take()) events.push_back(received.event);
    return events;
  };
  require_conformance({.make_transport = queue, .take_arrivals = take});
}

TEST_CASE("the file transport conforms") {
  const TempFolder folder;
  const std::string here = folder / "here";
  const std::string away = folder / "away";
  std::filesystem::create_directory(here);
  std::map<std::string, std::size_t> offsets;
  const auto take = [&](const std::string& topic) {
    std::vector<RecordedEvent> events;
    if (!std::filesystem::exists(here + "/" + topic)) return events;
    const std::string lines = read_file(here + "/" + topic);
    std::size_t& start = offsets[topic];
    for (std::size_t end = 0; (end = lines.find('\n', start)) != lines.npos; start = end + 1) {
      events.push_back(conformance::parse_cloudevent(lines.substr(start, end - start)).value());
    }
    return events;
  };
  require_conformance({
      .make_transport = [&](auto& topic) { return file_transport(here + "/" + topic); },
      .take_arrivals = take,
      .outage = {[&] { std::filesystem::rename(here, away); },
                 [&] { std::filesystem::rename(away, here); }},
  });
}

TEST_CASE("a sound broker passes every check, and none is skipped") {
  CHECK(conformance::run(toy_broker(Flaw::none)).text() ==
        "passed  fields\npassed  order\npassed  oversized\npassed  redelivery\n"
        "passed  back-pressure\npassed  caught-up\npassed  stop\npassed  outage\n");
}

TEST_CASE("the suite names each flaw of a transport or source") {
  const auto [flaw, check, words] = GENERATE(table<Flaw, std::string, std::string>({
      {Flaw::drops_context, "fields", "its baggage was \"user="},
      {Flaw::truncates_payload, "fields", "type Bytes: its payload was"},
      {Flaw::reorders_batches, "order", "arrived before version"},
      {Flaw::forgets_outcomes, "order", "was given no outcome"},
      {Flaw::retries_oversized, "oversized", "was retried"},
      {Flaw::passes_refused_event, "oversized", "keeps_order must be false"},
      {Flaw::blames_events_in_outage, "outage", "is sound, but was blamed: down"},
      {Flaw::needs_broker_to_open, "outage", "did not open"},
      {Flaw::drops_acknowledgements, "redelivery", "came again"},
      {Flaw::ignores_room, "back-pressure", "with room for 4 messages, 1204 came"},
      {Flaw::catches_up_early, "caught-up", "caught up after 0 of 1500"},
  }));
  CHECK_THAT(report_of(toy_broker(flaw), check), Contains("FAILED  " + check) && Contains(words));
}

TEST_CASE("the suite gives up on what never happens") {
  const auto [flaw, check] = GENERATE(table<Flaw, std::string>({
      {Flaw::loses_events, "order"},
      {Flaw::ignores_stop, "stop"},
      {Flaw::acknowledges_on_delivery, "redelivery"},
      {Flaw::hides_trouble, "outage"},
  }));
  Subject subject = toy_broker(flaw);
  subject.patience = 700ms;
  subject.stop_patience = 200ms;
  CHECK_THAT(report_of(subject, check), Contains("waited in vain") || Contains("told to stop"));
}

TEST_CASE("an incomplete subject is reported, not passed") {
  CHECK_THAT(report_of({}, "order"), Contains("make_transport is not set"));
  CHECK_THAT(report_of(toy_broker(Flaw::none), "ordre"), Contains("no check named \"ordre\""));
}

}  // namespace
}  // namespace stela::testing
