#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include <stela/result.hpp>

#include "store/view.hpp"

namespace stela {

/// Each stream's version as the writer knows it: a bounded cache in front of the database.
class StreamHeads {
 public:
  StreamHeads(const View& view, std::uint64_t streams, std::size_t max_bytes);

  /// The version of the stream with this key prefix.
  Result<Version> get(std::string_view prefix);

  /// Only after `get`, and before the next `trim`.
  void set(std::string_view prefix, Version version);

  std::uint64_t streams() const { return streams_; }

  /// Forgets some, if there are too many. Every version that was set must be in the database.
  void trim();

 private:
  const Database& database_;
  const Identity& identity_;
  absl::flat_hash_map<std::string, Version> versions_;
  std::uint64_t streams_;
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  /// Where `trim` goes on.
  std::string next_victim_;
};

}  // namespace stela
