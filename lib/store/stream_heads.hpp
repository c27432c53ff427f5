#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <stela/result.hpp>

#include "store/version_cache.hpp"
#include "store/view.hpp"

namespace stela {

/// Each stream's version as the writer knows it: a bounded cache in front of the database.
class StreamHeads {
 public:
  StreamHeads(const View& view, std::uint64_t streams, std::size_t max_bytes);

  /// The version of the stream with this key prefix, to read or change until the next `trim`.
  Result<Version*> find(std::string_view prefix);

  const VersionCache& cache() const { return cache_; }

  /// Forgets some, if there are too many. Every change must be in the database.
  void trim();

 private:
  const Database& database_;
  const Identity& identity_;
  VersionCache cache_;
  std::size_t max_bytes_;
  /// Streams that are in the database and not in the cache. At 0, a miss means a new stream.
  std::uint64_t uncached_streams_;
};

}  // namespace stela
