#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include <stela/base/result.hpp>

#include "store/database/database.hpp"

namespace stela {

/// The lowest and highest time among some events. The time index holds one for each finished span.
struct TimeRange {
  Time lowest = Time::max();
  Time highest = Time::min();

  /// Nothing if the span is not finished.
  static Result<std::optional<TimeRange>> read(const Database& database, int level,
                                               std::uint64_t span);

  void include(const TimeRange& other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }

  friend bool operator==(const TimeRange&, const TimeRange&) = default;
};

}  // namespace stela
