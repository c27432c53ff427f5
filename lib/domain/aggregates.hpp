#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include <stela/domain/repository.hpp>

#include "domain/aggregate_cache.hpp"
#include "domain/reactions.hpp"
#include "domain/snapshots.hpp"

namespace stela::detail {

/// What the copies of a `Repository` share: it folds streams into states, through the cache and
/// the snapshots. Thread-safe.
class Aggregates : public std::enable_shared_from_this<Aggregates> {
 public:
  using AsOf = std::variant<std::monostate, Version, Time>;

  Aggregates(const Store& store, const AggregateType& type, RepositoryOptions options);

  const Store& store() const { return store_; }
  const RepositoryOptions& options() const { return options_; }
  bool has_type_of(const Aggregates& other) const {
    return std::string_view(type_.cpp_name) == other.type_.cpp_name;
  }
  Result<std::string> stream_of(std::string_view id) const;

  Result<std::shared_ptr<Instance>> load(StreamName name, AsOf as_of = {});

  /// One attempt at a command, on the cached state itself: no copy is made and nothing is read.
  /// Gives nothing if the command needs a unit of work.
  Result<std::optional<Appended>> execute_in_place(StreamName name, AnyCommand command,
                                                   std::optional<Durability> durability);

  /// A unit of work has stored `events` just after the version `before`.
  void note_committed(StreamName name, Version before, EventSpan events);
  /// Takes back a copy of a stored state, to save making the next one.
  void keep_spare(StreamName name, domain::Folded folded);

 private:
  using Entry = domain::AggregateCache::Entry;

  /// Goes on from `folded`, or from a snapshot or the start if that holds nothing.
  Result<void> fold(domain::Folded& folded, StreamName name, AsOf as_of) const;
  /// Returns whether `folded` could be built on: the stream has the event that it was at, and has
  /// not been erased since.
  Result<bool> apply_stored(domain::Folded& folded, StreamName name, AsOf as_of) const;
  static Result<void> apply_unstored(domain::Folded& folded, StreamName name, EventSpan events);
  Result<void> catch_up(Entry& entry, StreamName name);
  Result<std::vector<Event>> decide_on_current(Entry& entry, StreamName name, AnyCommand command);
  Result<Appended> apply_and_commit(domain::Folded& folded, StreamName name, EventSpan events,
                                    std::optional<Durability> durability) const;
  void reweigh(Entry& entry);

  /// It sees every tenant, and does not keep the store open.
  Store store_;
  AggregateType type_;
  RepositoryOptions options_;
  domain::Snapshots snapshots_;
  domain::AggregateCache cache_;
  domain::Reactions& reactions_;
};

/// Calls the user's `apply`, which may throw.
Result<void> apply_guarded(AnyState& state, const EventView& event);

}  // namespace stela::detail
