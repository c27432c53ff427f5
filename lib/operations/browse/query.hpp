#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <stela/relay/replay.hpp>
#include <stela/store/store.hpp>

namespace stela {

/// An operator's choice of events. `from` is a version if there is a `stream`, else a position.
struct ReadRequest : Selection<std::uint64_t> {
  std::optional<std::string> stream{};
  /// Only the events with this correlation id, and the one that has none and this as its id. No
  /// index serves it.
  std::string correlation{};
  /// Only those with this id, of any source. Unlike `Store::find`, this uses no index.
  std::string id{};
};

/// The event with this id in the query's tenant, if it is from the store's own source and kept.
Result<std::optional<RecordedEvent>> find_indexed(const Store& store, std::string_view id,
                                                  const ReadRequest& query);

/// No event before this version or position matches.
Result<std::uint64_t> earliest_match(const Store& store, const ReadRequest& query);

Result<void> read_events(const Store& store, const ReadRequest& query, EventVisitor visit);

/// Reads forward, and goes on with events as they are committed. `caught_up` is called whenever
/// nothing is left to visit, at least five times a second. It ends at the query's limit, or when
/// either callback returns false.
Result<void> follow_events(const Store& store, ReadRequest query, EventVisitor visit,
                           const std::function<bool()>& caught_up);

/// The options that replay the query's events. Its tags, limit and direction do not apply.
Result<ReplayOptions> replay_options_for(const Store& store, const ReadRequest& query);

}  // namespace stela
