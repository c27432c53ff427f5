#include "harness/run.hpp"

#include <ctime>
#include <memory>
#include <utility>

#include <benchmark/benchmark.h>

namespace stela::bench {
namespace {

struct PauseTiming {
  void operator()(benchmark::State* state) const { state->PauseTiming(); }
};

}  // namespace

Seconds cpu_time() { return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC); }

Run::Run(const Settings& settings, benchmark::State* state)
    : settings_(settings), state_(state), folder_(settings.scratch) {}

Seconds Run::time(const std::function<void()>& work) {
  sync_file_system(folder_.path());
  if (state_ != nullptr) state_->ResumeTiming();
  const std::unique_ptr<benchmark::State, PauseTiming> pause_afterwards(state_);
  const Seconds cpu_before = cpu_time();
  const Seconds elapsed = time_of(work);
  cpu_ += cpu_time() - cpu_before;
  return elapsed;
}

Seconds Run::repeat_for(Seconds duration, const std::function<void()>& work) {
  return time([&] {
    const auto deadline = after(settings_.duration(duration));
    do work();
    while (Clock::now() < deadline);
  });
}

void Run::report_rate(std::uint64_t items, Seconds elapsed, const std::string& prefix) {
  report(prefix + "items_per_second", static_cast<double>(items) / elapsed.count());
  const Seconds cpu = std::exchange(cpu_, {});
  if (prefix.empty()) report_cpu(items, cpu);
}

void Run::report_cpu(std::uint64_t items, Seconds cpu, const std::string& prefix) {
  report(prefix + "cpu_ns", 1e9 * cpu.count() / static_cast<double>(items));
}

void Run::report_latencies(const Latencies& latencies, const std::string& prefix) {
  report(prefix + "p50_us", latencies.percentile(0.5).count());
  report(prefix + "p90_us", latencies.percentile(0.9).count());
  report(prefix + "p99_us", latencies.percentile(0.99).count());
  report(prefix + "p999_us", latencies.percentile(0.999).count());
  report(prefix + "p9999_us", latencies.percentile(0.9999).count());
  report(prefix + "max_us", latencies.max().count());
}

}  // namespace stela::bench
