#pragma once

#include <functional>
#include <memory>

#include "store/read/read_ahead.hpp"

namespace stela {

/// Watches which runs are read, and reads ahead once they prove to be a long pass.
class PassHelper {
 public:
  /// With `is_eager`, the pass is unlikely to stop early, so help starts at once.
  PassHelper(std::function<ReadAhead::Lender()> make_lender, bool is_eager)
      : make_lender_(std::move(make_lender)), is_eager_(is_eager) {}

  /// The run that holds `position`, in a pass that ends at `last`. If it is null, the caller reads
  /// the run. Either way it calls `note` next.
  const Run* fetched(Position position, Position last);
  void note(const Run& run);

  /// Gives back the thread and the memory, unless there is more for them to fetch.
  void rest_if_done();
  /// Drops what has been fetched.
  void forget();

 private:
  void consider_reading_ahead(Position position, Position last);

  std::function<ReadAhead::Lender()> make_lender_;
  bool is_eager_;
  /// The last run's first position, and the one after its last.
  Position latest_;
  Position next_;
  std::uint64_t consecutive_events_ = 0;
  std::uint64_t consecutive_bytes_ = 0;
  std::unique_ptr<ReadAhead> ahead_;
};

}  // namespace stela
