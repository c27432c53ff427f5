#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <stela/store/store.hpp>

// Taking events out of a store that stays in use. Each call is thread-safe, is durable when it
// returns, and is recorded in the audit trail. An unset tenant is the handle's or the scope's, or
// else the default one.
namespace stela {

struct RemovalOptions {
  /// Only count.
  bool dry_run = false;
  StageProgress progress{};
  /// Ends the call with `cancelled`, as `progress` can. Repeat it to finish the work.
  std::stop_token stop{};
};

/// Whose data to erase: some streams, the events with a tag, or all that a tenant has.
struct Erasure {
  std::vector<std::string> streams{};
  std::string tag{};
  /// With the rows of every table. It cannot be the default tenant.
  bool whole_tenant = false;
  std::optional<std::string> tenant{};
};

struct Erased {
  std::uint64_t events = 0;
  /// Each has got a notice.
  std::uint64_t streams = 0;
  std::uint64_t parked_messages = 0;
  /// Projections that were running, and have been built again.
  std::vector<std::string> rebuilt{};
  /// Projections that were stopped. They have no rows until they next start.
  std::vector<std::string> emptied{};
  /// Projections that may still hold erased data: building them again has failed, or would lose
  /// what they know of events that retention has removed.
  std::vector<std::string> not_rebuilt{};
  /// With a tag: the events that retention had removed. If any had it, their streams' snapshots and
  /// consumers still have the data, until those streams are erased by name.
  std::uint64_t unsearched = 0;
};

/// Takes payloads, tags, attributes and context out of every file of the store, which it rewrites.
/// Each event stays as one of `erased_type`, and each stream gets one of `erasure_type`. Fails with
/// `not_found` if a stream has never existed, and with `bad_input` within a read. An erasure that
/// was cut short is finished by the next one, or when the store is next opened.
Result<Erased> erase(const Store& store, const Erasure& erasure,
                     const RemovalOptions& options = {});

/// Which of their first events to remove from streams. It needs a version or a time, or both.
struct Truncation {
  // Exactly one of these three.
  std::string stream{};
  /// The streams whose names start with one of these.
  std::vector<std::string> prefixes{};
  bool all_streams = false;

  /// Without `stream`, an unset one that neither the handle nor the scope gives means every tenant.
  std::optional<std::string> tenant{};
  /// The events below this version of `stream`.
  std::optional<Version> before_version{};
  /// The events whose commit time is earlier.
  std::optional<Time> committed_before{};
};

struct Truncated {
  std::uint64_t events = 0;
  /// Those that a relay, subscription or projection still needs. Repeat the call once it is done.
  std::uint64_t kept = 0;
  /// Such as `the relay "billing"`.
  std::string needed_by{};
};

/// Removes events for good. Positions and versions go on counting. The disk is given back whenever
/// about an eighth of the store has been removed, when it is low, or by `Store::compact`.
Result<Truncated> truncate(const Store& store, const Truncation& truncation,
                           const RemovalOptions& options = {});

/// Closes a stream, and removes all of its events and snapshots.
Result<Truncated> delete_stream(const Store& store, std::string_view stream,
                                const std::optional<std::string>& tenant = {},
                                const RemovalOptions& options = {});

/// Later appends to the stream fail with `stream_closed`. It can still be read.
Result<void> close_stream(const Store& store, std::string_view stream,
                          const std::optional<std::string>& tenant = {});
Result<void> reopen_stream(const Store& store, std::string_view stream,
                           const std::optional<std::string>& tenant = {});

/// Every event before this position has been removed.
Position first_position(const Store& store);

}  // namespace stela
