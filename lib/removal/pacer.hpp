#pragma once

#include <functional>
#include <string_view>

#include <stela/removal/removal.hpp>

#include "base/errors.hpp"

namespace stela::removal {

/// Reports progress, and fails once the caller wants the work to stop.
inline Result<void> pace(const RemovalOptions& options, std::string_view stage, double fraction) {
  if (options.progress(stage, fraction) && !options.stop.stop_requested()) return {};
  return make_error(ErrorCode::cancelled, "it was stopped while {}; repeat it to finish", stage);
}

/// The same for a pass through the positions up to `last`.
inline std::function<Result<void>(Position)> pacer(const RemovalOptions& options,
                                                   std::string_view stage, Position last) {
  return [&options, stage, last](Position reached) {
    return pace(options, stage,
                static_cast<double>(reached.value) / static_cast<double>(last.value + 1));
  };
}

}  // namespace stela::removal
