#pragma once

#include <cstdint>
#include <optional>

#include "operations/browse/query.hpp"

namespace stela {

/// How far a search has come, in versions if it is of one stream, and otherwise in positions.
struct Searched {
  /// The `from` that continues it. Nothing once it is complete.
  std::optional<std::uint64_t> next{};
  /// How many are left to examine.
  std::uint64_t remaining = 0;
};

/// Like `read_events`, but it also ends soon after `deadline`, however rare the matches are. It
/// always advances.
Result<Searched> search_events(const Store& store, const ReadRequest& query, Deadline deadline,
                               EventVisitor visit);

}  // namespace stela
