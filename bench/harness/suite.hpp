#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/run.hpp"
#include "harness/settings.hpp"

namespace stela::bench {

enum class Process {
  shared,
  /// For figures of the whole process, such as its memory, that other benchmarks would spoil.
  own,
};

struct Benchmark {
  /// WORKLOAD/ENGINE.
  std::string name;
  std::function<void(Run&)> measure;
  Process process = Process::shared;
};

/// Each benchmark's figures, once for each repetition.
using Results = std::map<std::string, std::vector<Figures>, std::less<>>;

/// The benchmarks, and the bridge to google-benchmark.
class Suite {
 public:
  explicit Suite(Settings settings) : settings_(std::move(settings)) {}

  void add(std::string_view workload, std::string_view engine, std::function<void(Run&)> measure,
           Process process = Process::shared);

  /// One benchmark for each of `engines`, which have a `name`.
  template <class Engines, class Measure>
  void add_for_each(std::string_view workload, const Engines& engines, const Measure& measure) {
    for (const auto& engine : engines) {
      add(workload, engine.name, [=](Run& run) { measure(run, engine); });
    }
  }

  /// Runs what google-benchmark's flags select. False if any failed, or none was selected.
  bool run_selected();
  /// Runs one benchmark here, and prints a line for each figure.
  void run_alone(std::string_view name) const;

  const Settings& settings() const { return settings_; }
  const Results& results() const { return results_; }

 private:
  void run_once(const Benchmark& benchmark, benchmark::State& state);

  Settings settings_;
  std::vector<Benchmark> benchmarks_;
  Results results_;
  bool failed_ = false;
};

}  // namespace stela::bench
