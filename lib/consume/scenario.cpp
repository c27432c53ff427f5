#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stela/scenario.hpp>

#include "base/errors.hpp"
#include "base/event_content.hpp"
#include "schema/catalog.hpp"

namespace stela {
namespace {

using Lines = std::vector<std::string>;

std::string describe(schema::Catalog& catalog, EventView event) {
  event.position = UINT64_MAX;  // by the schemas that the store has now
  const auto shown = catalog.as_json(event);
  std::string line(event.type);
  if (event.schema_version != 0) line += fmt::format(" v{}", event.schema_version);
  if (!shown) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(event.data.data());
    line += fmt::format(" <{:02x}>", fmt::join(bytes, bytes + event.data.size(), ""));
  } else if (!shown->data.empty()) {
    line.append(" ").append(shown->data);
  }
  Lines tags(event.tags.begin(), event.tags.end());
  std::ranges::sort(tags);
  return tags.empty() ? line : fmt::format("{} tagged {}", line, fmt::join(tags, ", "));
}

/// The events that were stored, or the error.
Lines what_happened(const Store& store, Position after, const Result<Position>& outcome) {
  if (!outcome)
    return {fmt::format("{}: {}", to_string(outcome.error().code), outcome.error().message)};
  schema::Catalog catalog(store);
  Lines lines;
  store
      .read_all({.from = after + 1},
                [&](const EventView& event) { lines.push_back(describe(catalog, event)); })
      .value();
  return lines;
}

ScenarioCheck compare(const Lines& expected, const Lines& actual) {
  if (expected == actual) return {};
  std::string text;
  for (std::size_t index = 0; index < std::max(expected.size(), actual.size()); ++index) {
    const std::string wanted = index < expected.size() ? expected[index] : "nothing";
    const std::string got = index < actual.size() ? actual[index] : "nothing";
    if (wanted == got) {
      text += fmt::format("          {}\n", got);
      continue;
    }
    const auto same =
        static_cast<std::size_t>(std::ranges::mismatch(wanted, got).in1 - wanted.begin());
    text += fmt::format("expected: {}\n     got: {}\n", wanted, got);
    if (same > 0) text += std::string(same + 10, ' ') + "^\n";
  }
  return {text};
}

Lines describe_row(const std::optional<std::string>& row) {
  if (!row) return {"no row"};
  std::string shown;
  detail::PlainReader(*row, false).skip(&shown);
  return {shown};
}

}  // namespace

Store detail::scenario_store() {
  return Store::in_memory({.durability = Durability::buffered, .memory_budget = 16 << 20}).value();
}

ScenarioCheck detail::check_events(const Store& store, Position after,
                                   const Result<Position>& outcome, EventSpan expected) {
  schema::Catalog catalog(store);
  Lines lines;
  for (const Event& event : expected)
    lines.push_back(describe(catalog, EventViewer().view(event, {})));
  return compare(lines, what_happened(store, after, outcome));
}

ScenarioCheck detail::check_refusal(const Store& store, Position after,
                                    const Result<Position>& outcome, std::string_view reason) {
  if (!outcome && outcome.error().code == ErrorCode::refused &&
      outcome.error().message.find(reason) != std::string::npos) {
    return {};
  }
  return compare({reason.empty() ? "a refusal" : fmt::format("refused: {}", reason)},
                 what_happened(store, after, outcome));
}

ScenarioCheck detail::check_row(std::string_view table, std::string_view key,
                                const std::optional<std::string>& expected,
                                const std::optional<std::string>& actual) {
  if (expected == actual) return {};
  return {fmt::format("the row \"{}\" of {} differs\n{}", key, table,
                      compare(describe_row(expected), describe_row(actual)).differences)};
}

ProjectionScenario::ProjectionScenario(ProjectionDefinition definition, Upcasters upcasters)
    : store_(detail::scenario_store()),
      projection_(
          Projection::start(store_, std::move(definition), {.upcasters = std::move(upcasters)})
              .value()) {}

ProjectionScenario& ProjectionScenario::given(std::string_view stream, EventSpan events) {
  const Position position = store_.append(stream, Expect::any, events).value().position;
  if (auto reached = projection_.wait_for(position); !reached)
    failure_ = std::move(reached).error();
  return *this;
}

}  // namespace stela
