#include "domain/aggregates.hpp"

#include "base/event_content.hpp"
#include "base/guarded.hpp"
#include "base/scopes.hpp"
#include "domain/instance.hpp"
#include "domain/program_id.hpp"
#include "domain/stream_fold.hpp"
#include "store/commit/commit_codec.hpp"
#include "store/commit/commit_hook.hpp"
#include "store/companion.hpp"

namespace stela::detail {

using domain::Folded;
using domain::StreamFold;

Result<void> apply_guarded(AnyState& state, const EventView& event) {
  return result_of("an aggregate's apply", [&]() -> Result<void> {
    STELA_TRY(state.apply(event));
    return {};
  });
}

Aggregates::Aggregates(const Store& store, const AggregateType& type, RepositoryOptions options)
    : store_(non_owning(store)),
      type_(type),
      options_(std::move(options)),
      snapshots_(type_, options_.snapshot_every, domain::program_id()),
      cache_(options_.max_cached, options_.max_cached_bytes),
      reactions_(domain::Reactions::of(store)) {}

Result<std::string> Aggregates::stream_of(std::string_view id) const {
  if (id.empty()) return make_error(ErrorCode::bad_input, "the {}'s id is empty", type_.category);
  std::string stream;
  stream.reserve(type_.category.size() + 1 + id.size());
  stream.append(type_.category).append(1, '-').append(id);
  return stream;
}

Result<std::shared_ptr<Instance>> Aggregates::load(StreamName name, AsOf as_of) {
  Folded folded;
  bool is_worth_keeping = false;
  // The commit that a hook is part of may hold the entry.
  if (std::holds_alternative<std::monostate>(as_of) && !is_in_commit_hook()) {
    const std::shared_ptr<Entry> entry = cache_.entry(name);
    const std::lock_guard lock(entry->mutex);
    STELA_TRY(catch_up(*entry, name));
    const Version version = entry->folded.version;
    folded = std::exchange(entry->spare, {});
    if (!folded.state || folded.version != version || folded.era != entry->folded.era) {
      folded = {
          .state = entry->folded.state->clone(), .version = version, .era = entry->folded.era};
    }
    is_worth_keeping = entry->wants_spare;
  } else {
    STELA_TRY(fold(folded, name, as_of));
  }
  if (const auto* wanted = std::get_if<Version>(&as_of); wanted && folded.version < *wanted) {
    return make_error(ErrorCode::not_found, "{} is at version {}, and has no version {}",
                      name.quoted(), folded.version, *wanted);
  }
  return std::make_shared<Instance>(shared_from_this(), name, std::move(folded), is_worth_keeping);
}

void Aggregates::note_committed(StreamName name, Version before, EventSpan events) {
  const std::shared_ptr<Entry> entry = cache_.existing(name);
  if (!entry) return;
  // Its holder may be waiting for the disk, and this may be the thread that runs completions.
  const std::unique_lock lock(entry->mutex, std::try_to_lock);
  Folded& folded = entry->folded;
  if (!lock || type_.reads_views || !folded.state || folded.version != before) {
    return entry->note_other_writer();
  }
  if (!apply_unstored(folded, name, events)) folded = {};
  reweigh(*entry);
}

void Aggregates::keep_spare(StreamName name, Folded folded) {
  const std::shared_ptr<Entry> entry = cache_.existing(name);
  if (!entry) return;
  const std::unique_lock lock(entry->mutex, std::try_to_lock);
  if (lock && entry->wants_spare) std::swap(entry->spare, folded);
}

Result<void> Aggregates::fold(Folded& folded, StreamName name, AsOf as_of) const {
  if (!folded.state && !std::holds_alternative<Time>(as_of)) folded = snapshots_.load(store_, name);
  if (const auto* last = std::get_if<Version>(&as_of); last && folded.version > *last) folded = {};
  const auto applied = result_of("an aggregate's apply", [&]() -> Result<void> {
    if (folded.state && STELA_TRY(apply_stored(folded, name, as_of))) return {};
    folded = {.state = type_.make()};
    STELA_TRY(apply_stored(folded, name, as_of));
    return {};
  });
  if (!applied) folded = {};
  return applied;
}

Result<bool> Aggregates::apply_stored(Folded& folded, StreamName name, AsOf as_of) const {
  ReadStream selection{.from = folded.version, .tenant = std::string(name.tenant)};
  if (const auto* last = std::get_if<Version>(&as_of)) selection.to = *last;
  const Time* until = std::get_if<Time>(&as_of);
  const Version start = folded.version;
  StreamFold fold(folded, options_.upcasters);
  const auto take = [&](const EventView& event) {
    if (event.version == start) return true;
    return (until == nullptr || event.time <= *until) && fold.take(event);
  };
  Result<Version> last = store_.read(name.stream, selection, take);
  if (!last && last.error().code == ErrorCode::removed && start > 0) {
    // The state is still good if retention has taken nothing that it lacks.
    selection.from = start + 1;
    const Version later = STELA_TRY(store_.read(name.stream, selection, take));
    const bool is_deleted =
        later == 0 && STELA_TRY(store_.get({closed_table, name.tenant}, name.stream)).has_value();
    if (!is_deleted) last = std::max(start, later);
  }
  if (fold.failure()) return *fold.failure();
  return STELA_TRY(last) >= start && !fold.is_outdated();
}

Result<void> Aggregates::catch_up(Entry& entry, StreamName name) {
  Folded& folded = entry.folded;
  const std::uint64_t era = reactions_.cache_era().number();
  if (folded.era != era) folded = {};
  const std::optional<Version> before = folded.state ? std::optional(folded.version) : std::nullopt;
  const bool is_current = before && surely_ends_at(store_, name, *before);
  const Result<void> caught_up = is_current ? Result<void>() : fold(folded, name, {});
  folded.era = era;
  if (before && folded.version != before) entry.note_other_writer();
  if (entry.doubts > 0) --entry.doubts;
  reweigh(entry);
  if (caught_up && snapshots_.is_due(folded)) {
    Commit commit;
    // The stream may be erased before this is stored.
    commit.append(name.stream, folded.version, {}, {.tenant = std::string(name.tenant)});
    snapshots_.take(folded, name, commit);
    // A store that is busy or read-only goes without.
    reactions_.cache_era().allow_snapshot(
        era, [&] { (void)store_.commit_async(std::move(commit), {}, Durability::buffered); });
  }
  return caught_up;
}

void Aggregates::reweigh(Entry& entry) {
  constexpr std::size_t least_growth = 4 << 10;
  Folded& folded = entry.folded;
  // A state is taken to grow by no more than its events' payloads, until it is measured again.
  if (type_.is_plain && folded.state &&
      (folded.measured_bytes == 0 ||
       folded.added_bytes > std::max(least_growth, folded.measured_bytes))) {
    std::string encoded;
    folded.state->encode(encoded);
    folded.measured_bytes = encoded.size();
    folded.added_bytes = 0;
  }
  constexpr std::size_t memory_per_encoded_byte = 4;
  // Of any other state only its events are known, and a long history must not keep it out.
  const std::size_t guessed = std::min(folded.added_bytes, options_.max_cached_bytes / 8);
  const std::size_t held = !type_.may_own_memory ? 0
                           : type_.is_plain      ? memory_per_encoded_byte * folded.measured_bytes
                                                 : guessed;
  constexpr std::size_t slow_to_copy = 16 << 10;
  entry.wants_spare = held > slow_to_copy && held < options_.max_cached_bytes / 4 && folded.state &&
                      folded.state->root() == nullptr && !type_.reads_views;
  if (!entry.wants_spare) entry.spare = {};
  cache_.set_state_bytes(entry, (type_.bytes + held) * (entry.wants_spare ? 2 : 1));
}

Result<std::optional<Appended>> Aggregates::execute_in_place(StreamName name, AnyCommand command,
                                                             std::optional<Durability> durability) {
  if (type_.reads_views) return std::nullopt;
  const std::shared_ptr<Entry> entry = cache_.entry(name);
  std::unique_lock lock(entry->mutex);
  const std::vector<Event> events = STELA_TRY(decide_on_current(*entry, name, command));
  if (events.empty()) return Appended{store_.position(), entry->folded.version};
  if (reactions_.has_handlers_for(events)) return std::nullopt;

  Result<Appended> appended = apply_and_commit(entry->folded, name, events, durability);
  if (!appended || appended->repeated) entry->folded = {};
  if (!appended && appended.error().code == ErrorCode::conflict) entry->note_other_writer();
  reweigh(*entry);
  lock.unlock();
  STELA_TRY(appended);
  if (!appended->repeated) reactions_.broadcast(store_, events, appended->position);
  return *appended;
}

Result<std::vector<Event>> Aggregates::decide_on_current(Entry& entry, StreamName name,
                                                         AnyCommand command) {
  const auto decide = [&] {
    return result_of("an aggregate's decide",
                     [&] { return command.decide(*entry.folded.state, command.command); });
  };
  // The commit will show whether events were decided on a stale state. Nothing else would.
  if (entry.folded.state && entry.doubts == 0) {
    if (auto events = decide(); events && !events->empty()) return events;
  }
  STELA_TRY(catch_up(entry, name));
  return decide();
}

Result<void> Aggregates::apply_unstored(Folded& folded, StreamName name, EventSpan events) {
  EventViewer viewer;
  for (const Event& event : events) {
    const EventView place{.stream = name.stream, .version = ++folded.version};
    STELA_TRY(apply_guarded(*folded.state, viewer.view(event, place)));
    folded.added_bytes += event.data.size();
  }
  return {};
}

// Applied first, so that an event which the aggregate cannot take is never stored.
Result<Appended> Aggregates::apply_and_commit(Folded& folded, StreamName name, EventSpan events,
                                              std::optional<Durability> durability) const {
  const Version expected = folded.version;
  STELA_TRY(apply_unstored(folded, name, events));
  static const Context none;
  ContextView context = Scopes::completed(none);
  context.tenant = name.tenant;
  Commit commit;
  CommitCodec::append(commit, name.stream, expected, events, context);
  if (snapshots_.is_due(folded)) snapshots_.take(folded, name, commit);
  const Committed committed = STELA_TRY(store_.commit(commit, durability));
  return Appended{committed.position, committed.versions.front(), committed.repeated};
}

}  // namespace stela::detail
