#include "harness/run.hpp"

#include <memory>

#include <benchmark/benchmark.h>

namespace stela::bench {
namespace {

struct PauseTiming {
  void operator()(benchmark::State* state) const { state->PauseTiming(); }
};

}  // namespace

Run::Run(const Settings& settings, benchmark::State* state)
    : settings_(settings), state_(state), folder_(settings.scratch) {}

Seconds Run::time(const std::function<void()>& work) {
  sync_file_system(folder_.path());
  if (state_ != nullptr) state_->ResumeTiming();
  const std::unique_ptr<benchmark::State, PauseTiming> pause_afterwards(state_);
  return time_of(work);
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
}

void Run::report_latencies(const Latencies& latencies, const std::string& prefix) {
  report(prefix + "p50_us", latencies.percentile(0.5).count());
  report(prefix + "p99_us", latencies.percentile(0.99).count());
  report(prefix + "p999_us", latencies.percentile(0.999).count());
  report(prefix + "max_us", latencies.max().count());
}

}  // namespace stela::bench
