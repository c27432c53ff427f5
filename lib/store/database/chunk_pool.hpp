#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace stela {

/// Memory for write buffers, in huge pages that are kept for the next buffer. From malloc, each
/// buffer would be faulted in anew, page by page, on the commit path. Thread-safe.
class ChunkPool {
 public:
  explicit ChunkPool(std::size_t buffer_bytes);
  ChunkPool(const ChunkPool&) = delete;
  ChunkPool& operator=(const ChunkPool&) = delete;
  ~ChunkPool();

  /// At least `bytes`.
  std::span<char> take(std::size_t bytes);
  void give_back(std::span<char> chunk);

 private:
  std::size_t chunk_bytes_;
  std::size_t max_kept_;
  std::mutex mutex_;
  std::vector<std::span<char>> kept_;
};

/// Hands out a pool's memory piece by piece, and gives it all back at the end. One thread
/// allocates.
class ChunkArena {
 public:
  explicit ChunkArena(std::shared_ptr<ChunkPool> pool) : pool_(std::move(pool)) {}
  ChunkArena(const ChunkArena&) = delete;
  ChunkArena& operator=(const ChunkArena&) = delete;
  ~ChunkArena();

  /// Aligned for a pointer.
  char* allocate(std::size_t bytes) {
    bytes = (bytes + alignof(void*) - 1) & ~(alignof(void*) - 1);
    bytes_used_.store(bytes_used() + bytes, std::memory_order_relaxed);
    if (bytes > room_.size()) return allocate_in_new_chunk(bytes);
    return std::exchange(room_, room_.subspan(bytes)).data();
  }

  /// Any thread may ask.
  std::size_t bytes_used() const { return bytes_used_.load(std::memory_order_relaxed); }

 private:
  char* allocate_in_new_chunk(std::size_t bytes);

  std::shared_ptr<ChunkPool> pool_;
  std::vector<std::span<char>> chunks_;
  std::span<char> room_;
  std::atomic<std::size_t> bytes_used_ = 0;
};

}  // namespace stela
