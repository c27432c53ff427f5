#pragma once

#include <cstddef>

namespace stela {

/// How `StoreOptions::memory_budget` is shared out.
struct MemoryPlan {
  static constexpr std::size_t least_budget = 8 << 20;

  std::size_t budget;

  /// Write buffers, stream heads, blocks, indexes and filters. Reads cache in what the others
  /// leave.
  std::size_t shared_bytes() const { return budget / 16 * 13; }
  /// One of up to three, in each of the two families that hold events.
  std::size_t write_buffer_bytes() const { return budget / 10; }
  std::size_t stream_heads_bytes() const { return budget / 10 * 3; }
  std::size_t async_commit_bytes() const { return budget / 8; }
};

}  // namespace stela
