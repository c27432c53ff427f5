#include "harness/saved_results.hpp"

#include <stdexcept>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <simdjson.h>

namespace stela::bench {
namespace {

Results read_results(const Path& file) {
  const simdjson::padded_string saved = simdjson::padded_string::load(file.string());
  // google-benchmark writes these, which JSON lacks, as the spread of a counter that is always 0.
  const std::string json = absl::StrReplaceAll({saved.data(), saved.size()},
                                               {{": NaN", ": null"}, {": -NaN", ": null"}});
  simdjson::dom::parser parser;
  const simdjson::dom::array runs = parser.parse(json)["benchmarks"];
  Results results;
  for (const simdjson::dom::object run : runs) {
    const bool has_failed = run["error_occurred"].is_bool();
    if (has_failed || run["run_type"].get_string().value() != "iteration") continue;
    Figures& figures = results[std::string(run["run_name"].get_string().value())].emplace_back();
    for (const auto [counter, value] : run) {
      if (value.is_number()) figures.emplace(counter, value.get_double().value());
    }
  }
  return results;
}

}  // namespace

Results read_saved_results(std::span<const Path> files) {
  Results all;
  for (const Path& file : files) {
    try {
      for (auto& [name, runs] : read_results(file)) all[name] = std::move(runs);
    } catch (const simdjson::simdjson_error& error) {
      throw std::invalid_argument(
          fmt::format("{} is not the JSON of a run: {}", file.string(), error.what()));
    }
  }
  return all;
}

}  // namespace stela::bench
