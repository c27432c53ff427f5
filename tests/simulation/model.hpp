#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <stela/base/event.hpp>

namespace stela::simulation {

struct Stream {
  std::string tenant;
  std::string name;

  friend auto operator<=>(const Stream&, const Stream&) = default;
};

/// An event as the store should have it.
struct Fact {
  Stream stream;
  Version version;
  Event event;
  /// The store's clock at its commit.
  Time clock;
  bool removed = false;

  bool is_erased() const { return event.type == erased_type; }
  bool has_tag(const std::string& tag) const { return std::ranges::count(event.tags, tag) != 0; }
};

/// An event's place in its history, from 0. Unlike its position, it owes nothing to the histories
/// that used the store before.
using Index = std::size_t;

/// What one history has stored: a list of events, and a map of rows.
struct Model {
  /// The store's position when the history began.
  Position origin;
  std::vector<Fact> facts{};
  /// By tenant and key.
  std::map<std::pair<std::string, std::string>, std::string> rows{};

  Position last() const { return origin + facts.size(); }
  Position position_of(Index index) const { return origin + index + 1; }
  Index index_of(Position position) const { return position.value - origin.value - 1; }
  Version version_of(const Stream& stream) const {
    return static_cast<std::uint64_t>(std::ranges::count(facts, stream, &Fact::stream));
  }

  void add(const Stream& stream, Event event, Time clock) {
    facts.push_back({stream, version_of(stream) + 1, std::move(event), clock});
  }

  /// Whether `event` has the place that it should.
  bool places(const EventView& event) const {
    if (event.position <= origin || event.position > last()) return false;
    const Fact& fact = facts[index_of(event.position)];
    return !fact.removed && event.context.tenant == fact.stream.tenant &&
           event.stream == fact.stream.name && event.version == fact.version;
  }

  /// Whether it also has the content.
  bool has(const EventView& event) const {
    if (!places(event)) return false;
    const Event& expected = facts[index_of(event.position)].event;
    return event.type == expected.type && event.id.chosen() == expected.id &&
           std::ranges::equal(event.tags, expected.tags) &&
           (event.type == erasure_type || event.data == expected.data);
  }
};

}  // namespace stela::simulation
