#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>

#include <stela/base/result.hpp>

#include "store/commit/version_cache.hpp"
#include "store/read/view.hpp"

namespace stela {

/// Each stream's version as the writer knows it: a bounded cache in front of the database.
class StreamHeads {
 public:
  static Result<StreamHeads> open(const View& view, std::uint64_t streams, std::size_t max_bytes);

  /// The head of the stream with this key prefix, to read or `move` until the next `trim`. It is
  /// the version, with the highest bit set if the stream is closed.
  Result<Version*> find(std::string_view prefix);
  static void move(Version& head, Version to) {
    std::atomic_ref(head.value).store(to.value, std::memory_order_relaxed);
  }

  static Version version_of(Version head) { return head.value & ~closed_bit; }
  static bool is_closed(Version head) { return (head.value & closed_bit) != 0; }
  void set_closed(Version& head, bool closed);

  /// Whether the stream is cached, and at this version. Any thread may ask.
  bool is_at(std::string_view prefix, Version version);

  const VersionCache& cache() const { return cache_; }

  /// Forgets some, if there are too many. Every change must be in the database.
  void trim();

 private:
  static constexpr std::uint64_t closed_bit = std::uint64_t{1} << 63;

  StreamHeads(const View& view, std::uint64_t streams, std::size_t max_bytes);

  const Database& database_;
  const Identity& identity_;
  VersionCache cache_;
  /// For `is_at`. The writer takes it only to add or drop streams.
  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
  std::size_t max_bytes_;
  /// Streams that are in the database and not in the cache. At 0, a miss means a new stream.
  std::uint64_t uncached_streams_;
  bool has_closed_streams_ = false;
};

}  // namespace stela
