#pragma once

#include <functional>
#include <string>

#include <stela/store/backup.hpp>

namespace stela::salvage {

/// What the parts above the store must make up for.
struct Aftermath {
  /// Some streams may have lost their last versions, and the store its last positions.
  bool lost_events = false;
  /// Rows that say which events a relay has left behind may be missing.
  bool lost_lanes = false;
};

/// Gets the new store while it is still a draft, and may add to the notes.
using Mend =
    std::function<Result<void>(const Store&, const Aftermath&, std::vector<std::string>& notes)>;

/// See `repair`.
Result<Repaired> salvage_store(const std::string& path, const RepairOptions& options,
                               const Mend& mend);

}  // namespace stela::salvage
