#include "simulation/world.hpp"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include <fmt/core.h>

#include "store/companion.hpp"

namespace stela::simulation {

Stage::Stage() {
  if (::mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot create " + folder_);
  reopen();
}

Stage::~Stage() {
  store_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

// Bare, because the upkeep would finish erasures on a thread of its own.
void Stage::reopen() {
  if (store_) store_->close().value();
  store_ =
      open_bare(folder_, {.memory_budget = 32 << 20, .clock = [this] { return now.wall; }}).value();
}

World::World(Stage& on, std::uint64_t seed, Tally& tally, bool is_traced)
    : stage(on),
      dice(seed),
      model{.origin = on.store().position()},
      tenants{fmt::format("{}-x", seed), fmt::format("{}-y", seed)},
      tally_(tally),
      is_traced_(is_traced),
      began_(on.now.steady),
      stream_count_(1 + dice.below(6)) {}

void World::pass(std::chrono::nanoseconds time) {
  stage.now.steady += time;
  stage.now.wall += time;
}

Stream World::some_stream() {
  return {tenants.at(dice.one_in(6) ? 1 : 0),
          std::string(1, static_cast<char>('a' + dice.below(stream_count_)))};
}

void World::note(std::string_view what, std::optional<Index> event) {
  ++tally_[what];
  const auto elapsed = static_cast<std::uint64_t>((now().steady - began_).count());
  digest_ =
      Dice(digest_ + std::hash<std::string_view>()(what) + event.value_or(0) + elapsed).next();
  if (!is_traced_) return;
  fmt::print("{:12.6f}  {}\n", static_cast<double>(elapsed) / 1e9, describe(what, event));
}

void World::require(bool holds, std::string_view otherwise, std::optional<Index> event) {
  if (holds || !violation_.empty()) return;
  violation_ = describe(otherwise, event);
  if (is_traced_) fmt::print("VIOLATION: {}\n", violation_);
}

std::string World::describe(std::string_view what, std::optional<Index> event) const {
  if (!event || *event >= model.facts.size()) return std::string(what);
  const Fact& fact = model.facts[*event];
  return fmt::format("{} (event {}: version {} of {}/{})", what, *event + 1, fact.version.value,
                     fact.stream.tenant, fact.stream.name);
}

}  // namespace stela::simulation
