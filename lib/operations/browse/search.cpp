#include "operations/browse/search.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

#include "base/errors.hpp"

namespace stela {
namespace {

// A read cannot be stopped between matches, so a search reads windows. They grow while they are
// quick, which is for long where an index passes over them.
constexpr std::uint64_t first_width = 4096;
constexpr std::chrono::milliseconds quick_window(15);

/// Of versions or positions, both inclusive.
struct Range {
  std::uint64_t lowest;
  std::uint64_t highest;

  std::uint64_t size() const { return lowest > highest ? 0 : highest - lowest + 1; }
};

bool is_forward(const ReadRequest& query) { return query.direction == Direction::forward; }

Result<Range> range_of(const Store& store, const ReadRequest& query) {
  const std::uint64_t last =
      query.stream ? STELA_TRY(store.version(*query.stream, query.tenant.value_or(""))).value
                   : store.position().value;
  const auto lowest = is_forward(query) ? query.from : query.to;
  const auto highest = is_forward(query) ? query.to : query.from;
  return Range{std::max(lowest.value_or(1), STELA_TRY(earliest_match(store, query))),
               std::min(highest.value_or(last), last)};
}

/// Only a forward read gets help from a second thread, so that is what finds the rare matches.
Result<void> read_rare_backward(const Store& store, ReadRequest window, EventVisitor visit) {
  std::swap(window.from, window.to);
  window.direction = Direction::forward;
  std::vector<Position> matches;
  STELA_TRY(read_events(store, window,
                        [&](const EventView& event) { matches.push_back(event.position); }));
  bool wanted = true;
  for (const Position match : std::views::reverse(matches)) {
    STELA_TRY(store.read_all({.from = match, .to = match, .skip_removed = true},
                             [&](const EventView& event) { wanted = visit(event); }));
    if (!wanted) break;
  }
  return {};
}

Result<void> read_window(const Store& store, const ReadRequest& window, EventVisitor visit) {
  const bool scans = !window.stream && (!window.correlation.empty() || !window.id.empty());
  if (scans && !is_forward(window)) return read_rare_backward(store, window, visit);
  return read_events(store, window, visit);
}

}  // namespace

Result<Searched> search_events(const Store& store, const ReadRequest& query, Deadline deadline,
                               EventVisitor visit) {
  const bool forward = is_forward(query);
  Range left = STELA_TRY(range_of(store, query));
  ReadRequest window = query;
  std::uint64_t wanted = std::exchange(window.limit, UINT64_MAX);
  std::uint64_t width = first_width;
  for (Deadline now = Deadline::clock::now(); wanted > 0 && left.size() > 0;) {
    width = std::min(width, left.size());
    window.from = forward ? left.lowest : left.highest;
    window.to = forward ? left.lowest + width - 1 : left.highest - width + 1;
    std::uint64_t examined = *window.to;
    STELA_TRY(read_window(store, window, [&](const EventView& event) {
      wanted = visit(event) ? wanted - 1 : 0;
      if (wanted == 0) examined = query.stream ? event.version.value : event.position.value;
      return wanted > 0;
    }));
    left = forward ? Range{examined + 1, left.highest} : Range{left.lowest, examined - 1};

    const Deadline began = std::exchange(now, Deadline::clock::now());
    if (now >= deadline) break;
    width = now - began < quick_window ? 2 * width : std::max(first_width, width / 2);
  }
  if (left.size() == 0) return Searched{};
  return Searched{forward ? left.lowest : left.highest, left.size()};
}

}  // namespace stela
