#include "operations/browse/query.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/uuid.hpp"

namespace stela {
namespace {

template <class Place>
Selection<Place> selection_of(const ReadRequest& query) {
  return {.from = query.from,
          .to = query.to,
          .direction = query.direction,
          .limit = query.limit,
          .since = query.since,
          .until = query.until,
          .types = query.types,
          .tags = query.tags,
          .tenant = query.tenant,
          .skip_removed = query.skip_removed};
}

/// Returns the last version or position examined.
Result<std::uint64_t> read_indexed(const Store& store, const ReadRequest& query,
                                   EventVisitor visit) {
  if (!query.stream) return STELA_TRY(store.read_all(selection_of<Position>(query), visit)).value;
  return STELA_TRY(store.read(*query.stream, selection_of<Version>(query), visit)).value;
}

/// Compares ids with one that is parsed only once. It borrows the text.
class WantedId {
 public:
  explicit WantedId(std::string_view text) : text_(text), uuid_(Uuid::parse(text)) {}

  bool is(const EventIdView& id) const {
    if (!id.chosen().empty()) return id.chosen() == text_;
    return uuid_ && id == EventIdView(uuid_->high, uuid_->low);
  }

 private:
  std::string_view text_;
  std::optional<Uuid> uuid_;
};

Result<std::uint64_t> read_once(const Store& store, const ReadRequest& query, EventVisitor visit) {
  if (query.limit == 0 || (query.correlation.empty() && query.id.empty())) {
    return read_indexed(store, query, visit);
  }
  ReadRequest candidates = query;
  std::uint64_t remaining = std::exchange(candidates.limit, UINT64_MAX);
  auto& lowest = query.direction == Direction::forward ? candidates.from : candidates.to;
  const std::uint64_t earliest = STELA_TRY(earliest_match(store, query));
  if (earliest > lowest.value_or(1)) lowest = earliest;

  const WantedId id(query.id);
  const WantedId origin(query.correlation);
  const auto is_correlated = [&](const EventView& event) {
    const std::string_view given = event.context.correlation_id;
    return given.empty() ? origin.is(event.id) : given == query.correlation;
  };
  return read_indexed(store, candidates, [&](const EventView& event) {
    if (!query.correlation.empty() && !is_correlated(event)) return true;
    if (!query.id.empty() && !id.is(event.id)) return true;
    return visit(event) && --remaining > 0;
  });
}

}  // namespace

Result<std::optional<RecordedEvent>> find_indexed(const Store& store, std::string_view id,
                                                  const ReadRequest& query) {
  const std::string tenant = query.tenant.value_or("");
  auto found = store.find(id, {.tenant = tenant});
  if (!found && found.error().code == ErrorCode::removed) return std::nullopt;
  return found;
}

Result<std::uint64_t> earliest_match(const Store& store, const ReadRequest& query) {
  if (query.stream || query.correlation.empty()) return 1;
  const auto origin = STELA_TRY(find_indexed(store, query.correlation, query));
  // Nobody knows a generated id before its event is stored. A chosen one may have been in use.
  return origin && origin->id.chosen().empty() ? origin->position.value : 1;
}

Result<void> read_events(const Store& store, const ReadRequest& query, EventVisitor visit) {
  STELA_TRY(read_once(store, query, visit));
  return {};
}

Result<void> follow_events(const Store& store, ReadRequest query, EventVisitor visit,
                           const std::function<bool()>& caught_up) {
  using namespace std::chrono_literals;
  while (true) {
    const Position seen = store.position();
    bool wanted = true;
    std::uint64_t visited = 0;
    const std::uint64_t last = STELA_TRY(read_once(store, query, [&](const EventView& event) {
      ++visited;
      return wanted = visit(event);
    }));
    query.limit -= visited;
    // A read that had nothing to examine names no place, so the next starts as this one did.
    if (last > 0) query.from = std::max(query.from.value_or(1), last + 1);
    if (!wanted || query.limit == 0) return {};
    while (true) {
      if (!caught_up()) return {};
      const Result<Position> moved = store.wait_for(seen + 1, Deadline::clock::now() + 200ms);
      if (moved) break;
      if (moved.error().code != ErrorCode::timed_out) return moved.error();
    }
  }
}

Result<ReplayOptions> replay_options_for(const Store& store, const ReadRequest& query) {
  ReplayOptions options{.from = query.from,
                        .since = query.since,
                        .until = query.until,
                        .stream = query.stream,
                        .types = query.types,
                        .tenant = query.tenant};
  if (query.stream && query.from) {
    options.from = store.position() + 1;
    STELA_TRY(store.read(*query.stream, {.from = query.from, .limit = 1, .tenant = query.tenant},
                         [&](const EventView& first) { options.from = first.position; }));
  }
  return options;
}

}  // namespace stela
