#pragma once

#include <functional>
#include <string>
#include <vector>

#include "store/backup/store_builder.hpp"
#include "store/repair/remains.hpp"

namespace stela::salvage {

/// The events that are left in either family, in position order. The outbox is believed unless it
/// has a hole there, or the other copy is erased.
class History {
 public:
  struct Visitors {
    /// Events or a gap.
    std::function<Result<void>(const Segment&)> segment;
    /// Positions of which neither family knows.
    std::function<Result<void>(Span)> missing;
  };

  History(const Remains& remains, const Identity& identity)
      : remains_(remains), identity_(identity) {}

  /// Sorts the copies in `streams` that may be needed, in a database in the empty `scratch`.
  Result<void> gather(const std::string& scratch, const StageProgress& progress);

  /// The highest that the store is known to have had.
  Position last() const { return last_; }
  /// Whether there may have been later events, of which nothing is left.
  bool may_have_gone_on() const;
  /// Returns how many events were taken from `streams`.
  Result<std::uint64_t> walk(const Visitors& visit) const;

  /// In the order of the streams' names.
  Result<void> for_each_stub(const std::function<Result<void>(const Segment&)>& visit) const;

 private:
  class Merge;

  Result<void> survey_outbox(const StageProgress& progress);
  Result<void> sort_streams(const StageProgress& progress);
  bool is_unsure(const Segment& segment) const;
  /// Whether retention had removed it.
  Result<bool> is_under_stub(const Segment& segment) const;
  /// Nothing if it is malformed.
  std::optional<std::uint64_t> count_erased(const Segment& segment) const;

  const Remains& remains_;
  const Identity& identity_;
  /// The copies by position in `index`, and the stubs by stream in `tables`.
  backup::BulkDatabase scratch_;
  /// Where the outbox has no run that is sure to be the latest.
  std::vector<Span> unsure_;
  Position last_;
};

}  // namespace stela::salvage
