#include <future>
#include <vector>

#include "drivers/drivers.hpp"

namespace stela::bench {
namespace {

Tally append_until(EventLog& log, Traffic& traffic, Clock::time_point deadline) {
  Tally tally;
  Append append;
  Clock::time_point finished;
  do {
    traffic.next(append);
    const auto started = Clock::now();
    log.append(append);
    finished = Clock::now();
    tally.latencies.record(finished - started);
    tally.events += append.events.size();
  } while (finished < deadline);
  return tally;
}

}  // namespace

Tally drive_blocking(EventLog& log, std::span<Traffic> writers, Seconds duration) {
  const auto deadline = after(duration);
  std::vector<std::future<Tally>> threads;
  for (auto& traffic : writers) {
    threads.push_back(
        std::async(std::launch::async, append_until, std::ref(log), std::ref(traffic), deadline));
  }
  return sum_of(std::move(threads));
}

Tally sum_of(std::vector<std::future<Tally>> threads) {
  Tally total;
  for (auto& thread : threads) {
    const auto tally = thread.get();
    total.events += tally.events;
    total.latencies.merge(tally.latencies);
  }
  return total;
}

}  // namespace stela::bench
