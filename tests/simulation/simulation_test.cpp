#include <cstdlib>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "simulation/history.hpp"
#include "support/testing.hpp"

namespace stela::simulation {
namespace {

constexpr std::uint64_t histories_per_store = 100;
constexpr int most_failures = 20;

std::optional<std::uint64_t> setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return value == nullptr ? std::nullopt : std::optional(std::stoull(value));
}

// STELA_FIRST_SEED and STELA_HISTORIES choose the seeds. A single history prints every step.
TEST_CASE("seeded histories of faults keep every promise, and drain once the faults stop") {
  const std::uint64_t first = setting("STELA_FIRST_SEED").value_or(0);
  const std::uint64_t count = setting("STELA_HISTORIES").value_or(5000);
  Tally tally;
  std::optional<Stage> stage;
  std::uint64_t seed = first;
  for (int failures = 0; seed < first + count && failures < most_failures; ++seed) {
    if (!stage || seed % histories_per_store == 0) stage.emplace();
    const std::string violation = play(*stage, seed, tally, count == 1).violation;
    if (violation.empty()) continue;
    FAIL_CHECK(violation << "\nto see it: STELA_FIRST_SEED=" << seed << " STELA_HISTORIES=1");
    ++failures;
    stage.reset();
  }
  for (const auto& [what, times] : tally) fmt::print("{:>12}  {}\n", times, what);
  fmt::print("{:>12}  histories, from seed {}\n", seed - first, first);

  if (setting("STELA_HISTORIES")) return;
  for (const char* rare :
       {"erasure: files purged", "restart: store reopened", "truncation: event removed",
        "seen: skip that came too late", "seen: notice of a skip", "seen: repeat after a crash"}) {
    CAPTURE(rare);
    CHECK(tally[rare] > 0);
  }
}

TEST_CASE("a seed plays the same history, whatever its store has been through") {
  constexpr std::uint64_t count = 300;
  Tally tally;
  Stage one;
  Stage other;
  std::vector<std::uint64_t> digests;
  digests.reserve(count);
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    digests.push_back(play(one, seed, tally).digest);
  }
  for (std::uint64_t seed = count; seed-- > 0;) {
    CAPTURE(seed);
    REQUIRE(play(other, seed, tally).digest == digests[seed]);
  }
}

}  // namespace
}  // namespace stela::simulation
