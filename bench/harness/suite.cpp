#include "harness/suite.hpp"

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "harness/process.hpp"

namespace stela::bench {
namespace {

void measure_in_child(const std::string& name, Run& run) {
  auto command = run.settings().flags();
  command.insert(command.begin(), {this_program(), "--alone=" + name});
  run.time([&] { run_program(command, run.path("figures")); });

  std::ifstream figures(run.path("figures"));
  std::string counter;
  for (double value = 0; figures >> counter >> value;) run.report(counter, value);
}

}  // namespace

void Suite::add(std::string_view workload, std::string_view engine,
                std::function<void(Run&)> measure, Process process) {
  benchmarks_.push_back({fmt::format("{}/{}", workload, engine), std::move(measure), process});
}

bool Suite::run_selected() {
  for (const auto& entry : benchmarks_) {
    const auto run = [this, &entry](benchmark::State& state) { run_once(entry, state); };
    benchmark::RegisterBenchmark(entry.name.c_str(), run)->Unit(benchmark::kMillisecond);
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 && !failed_;
}

void Suite::run_alone(std::string_view name) const {
  const auto found = std::ranges::find(benchmarks_, name, &Benchmark::name);
  if (found == benchmarks_.end()) {
    throw std::invalid_argument(fmt::format("no benchmark is named '{}'", name));
  }
  Run run(settings_, nullptr);
  found->measure(run);
  for (const auto& [counter, value] : run.figures()) fmt::print("{} {}\n", counter, value);
}

void Suite::run_once(const Benchmark& benchmark, benchmark::State& state) {
  while (state.KeepRunning()) {
    state.PauseTiming();
    try {
      Run run(settings_, &state);
      if (benchmark.process == Process::own) {
        measure_in_child(benchmark.name, run);
      } else {
        benchmark.measure(run);
      }
      for (const auto& [counter, value] : run.figures()) state.counters[counter] = value;
      results_[benchmark.name].push_back(run.figures());
    } catch (const std::exception& error) {
      failed_ = true;
      state.SkipWithError(error.what());
      return;
    }
    state.ResumeTiming();
  }
}

}  // namespace stela::bench
