#include "harness/ratios.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "harness/targets.hpp"

namespace stela::bench {
namespace {

using Row = std::vector<std::string>;

std::optional<double> median(const Results& results, const Figure& figure) {
  const auto runs = results.find(figure.benchmark);
  if (runs == results.end() || !runs->second.front().contains(figure.counter)) return std::nullopt;
  std::vector<double> values;
  for (const auto& figures : runs->second) values.push_back(figures.at(figure.counter));
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string spell(std::optional<double> value) {
  if (!value) return {};
  if (*value >= 999'500) return fmt::format("{:.3g}M", *value / 1e6);
  if (*value >= 999.5) return fmt::format("{:.3g}k", *value / 1e3);
  return fmt::format("{:.3g}", *value);
}

std::string workload_of(const Figure& figure) {
  return figure.benchmark.substr(0, figure.benchmark.find('/'));
}

/// The part in which the baseline differs from the figure.
std::string baseline_name(const Target& target) {
  const auto& baseline = target.baseline;
  if (baseline.counter != target.figure.counter) return baseline.counter;
  if (workload_of(baseline) != workload_of(target.figure)) return workload_of(baseline);
  return baseline.benchmark.substr(baseline.benchmark.find('/') + 1);
}

std::string verdict(const Target& target, std::optional<double> judged) {
  if (target.bound == Bound::none) return {};
  if (!judged) return "no baseline";
  const bool is_met =
      target.bound == Bound::at_least ? *judged >= target.value : *judged <= target.value;
  return is_met ? "met" : "missed";
}

Row judge(const Target& target, double measured, const Results& results) {
  std::string goal = "none:";
  if (target.bound != Bound::none) {
    goal = (target.bound == Bound::at_least ? ">= " : "<= ") + spell(target.value);
  }
  std::optional<double> judged = measured;
  std::optional<double> ratio;
  if (!target.baseline.benchmark.empty()) {
    const auto baseline = median(results, target.baseline);
    if (baseline) ratio = measured / *baseline;
    judged = ratio;
    goal += " x " + baseline_name(target);
  }

  const auto workload = workload_of(target.figure);
  const auto& counter = target.figure.counter;
  const auto of = [&](const char* engine) { return median(results, {workload + engine, counter}); };
  const auto with_ratio = [&](std::optional<double> other) {
    return other ? fmt::format("{} ({} x)", spell(other), spell(measured / *other)) : "";
  };
  return {workload,
          counter,
          spell(measured),
          spell(of("/sqlite")),
          with_ratio(of("/sqlite_tuned")),
          with_ratio(of("/message_db")),
          spell(of("/limit")),
          spell(ratio),
          goal,
          verdict(target, judged)};
}

/// Leaves out the columns that have nothing below their heading.
std::string lay_out(const Row& heading, std::vector<Row> rows) {
  if (rows.empty()) return {};
  Row rule(heading.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].empty()) continue;
      rule[i].resize(std::max({rule[i].size(), row[i].size(), heading[i].size()}), '-');
    }
  }
  rows.insert(rows.begin(), {heading, rule});

  std::string table = "\n";
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!rule[i].empty()) table += fmt::format("| {:{}} ", row[i], rule[i].size());
    }
    table += "|\n";
  }
  return table;
}

std::string target_table(const Results& results) {
  std::vector<Row> rows;
  for (const auto& target : targets()) {
    if (const auto measured = median(results, target.figure)) {
      rows.push_back(judge(target, *measured, results));
    }
  }
  return lay_out({"workload", "figure", "stela", "sqlite", "sqlite_tuned", "message_db", "limit",
                  "ratio", "target", "result"},
                 std::move(rows));
}

std::string command_table(const Results& results) {
  const auto runs = results.find("commands/stela");
  if (runs == results.end()) return {};
  std::vector<Row> rows;
  for (const auto& [counter, value] : runs->second.front()) {
    if (const auto small = median(results, {runs->first, "small_" + counter})) {
      const double large = *median(results, {runs->first, counter});
      rows.push_back({counter, spell(small), spell(large), spell(large / *small)});
    }
  }
  return lay_out({"command", "small store", "large store", "ratio"}, std::move(rows));
}

}  // namespace

std::string ratio_tables(const Results& results) {
  return target_table(results) + command_table(results);
}

}  // namespace stela::bench
