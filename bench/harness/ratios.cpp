#include "harness/ratios.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "harness/targets.hpp"

namespace stela::bench {
namespace {

using Row = std::array<std::string, 8>;

std::optional<double> median(const Results& results, const Figure& figure) {
  const auto runs = results.find(figure.benchmark);
  if (runs == results.end()) return std::nullopt;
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

Row judge(const Target& target, double measured, const Results& results) {
  const bool at_least = target.bound == Bound::at_least;
  auto goal = fmt::format("{} {}", at_least ? ">=" : "<=", spell(target.value));
  std::optional<double> judged = measured;
  std::optional<double> ratio;
  if (!target.baseline.benchmark.empty()) {
    const auto baseline = median(results, target.baseline);
    if (baseline) ratio = measured / *baseline;
    judged = ratio;
    goal += " x " + baseline_name(target);
  }
  std::string verdict = "no baseline";
  if (judged) {
    verdict = (at_least ? *judged >= target.value : *judged <= target.value) ? "met" : "missed";
  }

  const auto workload = workload_of(target.figure);
  const auto& counter = target.figure.counter;
  const auto of_engine = [&](const char* engine) {
    return spell(median(results, {workload + engine, counter}));
  };
  return {workload,     counter, spell(measured), of_engine("/sqlite"), of_engine("/limit"),
          spell(ratio), goal,    verdict};
}

std::string lay_out(std::vector<Row> rows) {
  Row rule;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      rule[i].resize(std::max(rule[i].size(), row[i].size()), '-');
    }
  }
  rows.insert(rows.begin() + 1, rule);

  std::string table;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      table += fmt::format("| {:{}} ", row[i], rule[i].size());
    }
    table += "|\n";
  }
  return table;
}

}  // namespace

std::string ratio_table(const Results& results) {
  std::vector<Row> rows{
      {"workload", "figure", "stela", "sqlite", "limit", "ratio", "target", "result"}};
  for (const auto& target : targets()) {
    if (const auto measured = median(results, target.figure)) {
      rows.push_back(judge(target, *measured, results));
    }
  }
  return rows.size() == 1 ? std::string() : lay_out(std::move(rows));
}

}  // namespace stela::bench
