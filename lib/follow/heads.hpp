#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <stela/base/event.hpp>
#include <stela/transport/transport.hpp>

#include "store/commit/version_cache.hpp"

namespace stela::following {

/// Where a follower's recent commits left their streams, which spares two reads for most events.
/// Another may have appended since, so a commit must expect what it says.
class Heads {
 public:
  /// Whether the stream's last event came from this store and epoch, just before `event`.
  bool is_next(const EventView& event, const Sender& sender);
  void note(const EventView& event, const Sender& sender);
  /// False if there was nothing to forget.
  bool forget();

 private:
  std::string_view key_of(const EventView& event, const Sender& sender);

  VersionCache versions_;
  std::string key_;
};

}  // namespace stela::following
