#pragma once

#include <cstddef>

namespace stela {

/// How `StoreOptions::memory_budget` is shared out. The shares are fixed, because memory that one
/// use gave back would stay in the allocator while another took its own.
struct MemoryPlan {
  static constexpr std::size_t least_budget = 8 << 20;
  /// In each family: one that fills, and up to two that wait for their flush.
  static constexpr int write_buffers = 3;

  std::size_t budget;

  /// For `streams` and `outbox`: 37.5% in all.
  std::size_t event_buffer_bytes() const { return budget / 16; }
  /// For the three other families: 12.5% in all.
  std::size_t small_buffer_bytes() const { return budget / 72; }
  /// Blocks, indexes and filters.
  std::size_t block_cache_bytes() const { return budget / 100 * 16; }
  std::size_t stream_heads_bytes() const { return budget / 100 * 28; }
  std::size_t async_commit_bytes() const { return budget / 16; }
};

}  // namespace stela
