#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <stela/store/store.hpp>

#include "delivery/ledger.hpp"

namespace stela::delivery {

/// A message from a broker, borrowed.
struct Arrival {
  /// Its number at this handler, which in the ledger is both its position and its version.
  Position number;
  /// As the sender had it, but its commit time is when it arrived.
  const EventView& event;
  /// Why it could not be decoded, if so.
  std::string_view error{};
};

/// The messages in an inbox's lanes. The broker has forgotten them, and no stream holds them.
class Parked {
 public:
  Parked(Store store, std::string_view name);

  /// What a message is counted as.
  static std::int64_t bytes_of(const EventView& event);

  void put(Commit& commit, const Arrival& arrival) const;

  /// Visits a stream's messages with numbers from `first` on, in order.
  Result<void> read(std::string_view tenant, std::string_view stream, Version first,
                    Visitor<const Arrival&> visit) const;
  /// Visits those of one lane.
  Result<void> read(const Lane& lane, Visitor<const Arrival&> visit) const;

  struct Survey {
    std::int64_t bytes = 0;
    /// Of those that could yet be handled.
    std::optional<Time> earliest_arrival{};
  };
  Result<Survey> survey() const;

  /// Leaves of each message that `selects` only what stays of an erased event, and counts them.
  Result<std::uint64_t> erase_data(Visitor<const EventView&> selects, bool dry_run,
                                   Visitor<const EventView&> erased) const;

  /// Erases the messages that the ledger's changes settle, and returns their bytes. A skipped one
  /// is noted in the inbox, so that a copy of it cannot follow its successors.
  Result<std::int64_t> erase_settled(const Ledger& ledger, Commit& commit) const;
  /// Erases what a save that a crash cut short has left past the cursor, and drops its lanes.
  Result<void> erase_unfinished(Snapshot& ledger) const;

 private:
  Result<void> scan(KeyRange range, Visitor<const Arrival&> visit) const;
  Result<void> note_skipped(const EventView& event, Commit& commit) const;
  std::string key_of(std::string_view tenant, std::string_view stream, Version number) const;

  Store store_;
  std::string prefix_;
};

}  // namespace stela::delivery
