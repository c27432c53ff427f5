#include "simulation/removals.hpp"

#include <set>

#include <stela/removal/removal.hpp>

namespace stela::simulation {
namespace {

/// Runs a removal, and stops it as a user could once it reaches `stage`, if that is not empty.
void run_up_to(std::string_view stage, const auto& remove) {
  std::stop_source stop;
  const auto watch = [&](std::string_view reached, double /*fraction*/) {
    if (reached == stage) stop.request_stop();
  };
  const auto done = remove(RemovalOptions{.progress = watch, .stop = stop.get_token()});
  if (!stop.stop_requested()) (void)done.value();
}

}  // namespace

void erase_something(World& world, bool purges) {
  Model& model = world.model;
  if (model.facts.empty()) return;
  const Index index = world.dice.below(model.facts.size());
  const Fact chosen = model.facts[index];
  const bool by_tag = !chosen.event.tags.empty();
  world.note(by_tag ? "erasure: of a tag" : "erasure: of a stream", index);
  if (purges) world.note("erasure: files purged");

  Erasure erasure{.tenant = chosen.stream.tenant};
  if (by_tag) {
    erasure.tag = chosen.event.tags.front();
  } else {
    erasure.streams = {chosen.stream.name};
  }
  run_up_to(purges ? "" : "rewriting files",
            [&](const RemovalOptions& options) { return erase(world.store(), erasure, options); });

  std::set<Stream> touched;
  for (Fact& fact : model.facts) {
    const bool has_tag =
        fact.stream.tenant == erasure.tenant && !fact.removed && fact.has_tag(erasure.tag);
    if (by_tag ? !has_tag : fact.stream != chosen.stream) continue;
    if (fact.removed) touched.insert(fact.stream);
    if (fact.removed || fact.is_erased() || fact.event.type == erasure_type) continue;
    touched.insert(fact.stream);
    fact.event = {.type = std::string(erased_type),
                  .data = R"({"type":")" + fact.event.type + "\"}",
                  .id = fact.event.id};
  }
  for (const Stream& stream : touched) {
    model.add(stream, {.type = std::string(erasure_type)}, world.now().wall);
  }
  world.require(world.store().position() == model.last(), "an erasure left the wrong notices");
}

std::vector<Index> truncate_something(World& world, bool reclaims) {
  Model& model = world.model;
  if (model.facts.empty()) return {};
  const Index index = world.dice.below(model.facts.size());
  const Fact& chosen = model.facts[index];
  const bool by_time = world.dice.one_in(8);
  world.note(by_time ? "truncation: of a tenant" : "truncation: of a stream", index);
  if (reclaims) world.note("truncation: disk given back");

  Truncation truncation{.tenant = chosen.stream.tenant};
  if (by_time) {
    truncation.all_streams = true;
    truncation.committed_before = Time(std::chrono::years(200));
  } else {
    truncation.stream = chosen.stream.name;
    truncation.before_version = chosen.version + 1;
  }
  run_up_to(reclaims ? "" : "giving the disk back", [&](const RemovalOptions& options) {
    return truncate(world.store(), truncation, options);
  });

  // How much may go depends on what the relays have saved, so the store is asked.
  std::vector<Index> gone;
  const auto note_removed = [&](const StreamView& stream) {
    for (Index next = 0; next < model.facts.size(); ++next) {
      Fact& fact = model.facts[next];
      if (fact.stream.tenant != stream.tenant || fact.stream.name != stream.name) continue;
      if (fact.version > stream.removed || std::exchange(fact.removed, true)) continue;
      world.note("truncation: event removed", next);
      world.require(by_time || (fact.stream == chosen.stream && fact.version <= chosen.version),
                    "a truncation took too much", next);
      gone.push_back(next);
    }
  };
  world.store().streams({.tenant = truncation.tenant}, note_removed).value();
  return gone;
}

}  // namespace stela::simulation
