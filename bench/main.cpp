#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "harness/ratios.hpp"
#include "harness/saved_results.hpp"
#include "harness/settings.hpp"
#include "harness/suite.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

void print_help() {
  benchmark::PrintDefaultHelp();
  fmt::print("{}", Settings::help);
}

Settings parse_flags(std::vector<char*> arguments) {
  // Each workload times itself, so one iteration is enough. Asking for one would change its name.
  static std::string one_iteration = "--benchmark_min_time=0";
  arguments.push_back(one_iteration.data());
  auto count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data(), print_help);

  Settings settings;
  for (int i = 1; i < count; ++i) {
    if (!settings.accept(arguments[i])) {
      throw std::invalid_argument(fmt::format("unknown flag '{}'; see --help", arguments[i]));
    }
  }
  return settings;
}

bool output_is_for_people() {
  // The library has no other way to tell the format. It owns the reporter, and frees it after a
  // run.
  return dynamic_cast<benchmark::ConsoleReporter*>(benchmark::CreateDefaultDisplayReporter()) !=
         nullptr;
}

bool run_benchmarks(Settings settings) {
  if (!settings.saved_results.empty()) {
    fmt::print("{}", ratio_tables(read_saved_results(settings.saved_results)));
    return true;
  }
  const TemporaryFolder scratch(settings.scratch);
  settings.scratch = scratch.path();
  if (settings.fixtures.empty()) settings.fixtures = scratch.path();

  Suite suite(settings);
  add_append_workloads(suite);
  add_read_workloads(suite);
  if (!settings.message_db.empty()) {
#ifdef STELA_WITH_LIBPQ
    add_message_db_workloads(suite);
#else
    throw std::invalid_argument("--message_db needs a build with libpq");
#endif
  }
  add_relay_workloads(suite);
  add_shape_workloads(suite);
  add_scale_workloads(suite);
  add_lookup_workloads(suite);
  add_typed_workloads(suite);
  add_command_workloads(suite);
  add_projection_workloads(suite);
  add_handler_workloads(suite);
  add_upkeep_workloads(suite);
  add_endurance_workloads(suite);
  add_command_line_workloads(suite);
  add_every_command_workload(suite);
  add_broker_workloads(suite);  // last, since a server outlives its benchmarks

  if (!settings.alone.empty()) {
    suite.run_alone(settings.alone);
    return true;
  }
  const bool for_people = output_is_for_people();
  const bool passed = suite.run_selected();
  if (for_people) fmt::print("{}", ratio_tables(suite.results()));
  return passed;
}

}  // namespace
}  // namespace stela::bench

int main(int argc, char** argv) {
  using namespace stela::bench;
  try {
    return run_benchmarks(parse_flags({argv, argv + argc})) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "stela-bench: {}\n", error.what());
    return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? 2 : 1;
  }
}
