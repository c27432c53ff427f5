#pragma once

#include <cstdint>

#include <stela/base/types.hpp>

namespace stela {

struct ImportSummary {
  std::uint64_t imported = 0;
  /// Records that were skipped because the store had them, or because the file had them earlier.
  std::uint64_t already_stored = 0;
  std::uint64_t duplicates = 0;
  /// The store's last position afterwards.
  Position position{};

  std::uint64_t skipped() const { return already_stored + duplicates; }
};

}  // namespace stela
