#include "store/database/chunk_pool.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <sys/mman.h>

#include "store/database/memory_plan.hpp"

namespace stela {
namespace {

constexpr std::size_t huge_page_bytes = 2 << 20;

/// All those of the two families that use the pool.
constexpr std::size_t kept_buffers = 2 * MemoryPlan::write_buffers;

void unmap(std::span<char> chunk) { ::munmap(chunk.data(), chunk.size()); }

}  // namespace

ChunkPool::ChunkPool(std::size_t buffer_bytes)
    : chunk_bytes_(std::min(huge_page_bytes, std::bit_floor(buffer_bytes / 8))),
      max_kept_(kept_buffers * buffer_bytes / chunk_bytes_) {}

ChunkPool::~ChunkPool() {
  for (const std::span<char> chunk : kept_) unmap(chunk);
}

std::span<char> ChunkPool::take(std::size_t bytes) {
  // A large entry gets a chunk of its own size, so that little of any chunk goes unused.
  if (bytes <= chunk_bytes_ / 8) bytes = chunk_bytes_;
  if (const std::lock_guard lock(mutex_); bytes == chunk_bytes_ && !kept_.empty()) {
    const std::span<char> chunk = kept_.back();
    kept_.pop_back();
    return chunk;
  }
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  if (bytes >= huge_page_bytes) ::madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<char*>(memory), bytes};
}

void ChunkPool::give_back(std::span<char> chunk) {
  if (const std::lock_guard lock(mutex_);
      chunk.size() == chunk_bytes_ && kept_.size() < max_kept_) {
    kept_.push_back(chunk);
    return;
  }
  unmap(chunk);
}

ChunkArena::~ChunkArena() {
  for (const std::span<char> chunk : chunks_) pool_->give_back(chunk);
}

char* ChunkArena::allocate_in_new_chunk(std::size_t bytes) {
  const std::span<char> chunk = chunks_.emplace_back(pool_->take(bytes));
  if (chunk.size() - bytes > room_.size()) room_ = chunk.subspan(bytes);
  return chunk.data();
}

}  // namespace stela
