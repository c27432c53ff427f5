#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include <stela/store/store.hpp>

#include "store/format/keys.hpp"

// What erasure and retention do to stored events. Each takes a store that is open for writing.
namespace stela {

struct Rewrite {
  enum class Fate {
    erased,   ///< It becomes an event of `erased_type`.
    removed,  ///< Only its number stays. All earlier events of its stream must be gone by then.
  };

  Fate fate;
  /// Where the events are, in rising order.
  std::span<const Span> places;
  /// Which of the events there. Unset: all.
  std::function<bool(const EventView&)> selects{};
  /// Asked just before each piece is stored, while nothing else can commit. An error ends the work.
  std::function<Result<void>()> permit{};
  /// Hears how far the work has come. An error ends it.
  std::function<Result<void>(Position)> proceed{};
};

/// Changes both copies of each event and its index entries, in small atomic pieces that are not
/// synced. It adds the events that it changes to `count`, also if it then fails.
Result<void> rewrite_events(const Store& store, const Rewrite& rewrite, std::uint64_t& count);

/// Closes a stream or opens it again, together with `rows`. It fails with `not_found` if the stream
/// has never had an event.
Result<void> set_closed(const Store& store, StreamName name, bool closed, const Commit& rows);

/// No event up to here is left.
Position removed_through(const Store& store);
Result<std::uint64_t> count_removed(const Store& store);
/// No event past this has been removed.
Result<Position> highest_removed(const Store& store);
/// The last position whose commit time is earlier, and at least `removed_through`.
Result<Position> last_committed_before(const Store& store, Time time);

/// Gives the disk back, if enough has been removed to be worth rewriting the store's files.
Result<void> reclaim_disk(const Store& store);

/// Whether this thread is within a read, which `purge_files` would wait for.
bool is_reading_here();

/// Returns once nothing that has been overwritten or deleted is in any of the store's files. While
/// a read or a backup holds on to an old one, `keep_waiting` is asked; its error ends the wait.
Result<void> purge_files(const Store& store, const std::function<Result<void>()>& keep_waiting);

}  // namespace stela
