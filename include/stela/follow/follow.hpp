#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

#include <stela/base/broker.hpp>
#include <stela/store/store.hpp>
#include <stela/transport/source.hpp>

namespace stela {

struct FollowOptions {
  /// Return once all that the topic held is stored, instead of waiting for more.
  bool drain = false;
  std::stop_token stop{};
};

struct Followed {
  /// Events that were added, placeholders among them.
  std::uint64_t stored = 0;
  /// Events of `skipped_type`, each at the version of one that its relay's operator skipped.
  std::uint64_t placeholders = 0;
  /// Events that the store had already.
  std::uint64_t repeated = 0;
  /// Messages that were no store's events. The first is logged.
  std::uint64_t ignored = 0;
  /// With `drain`: it was not stopped early.
  bool finished = false;
};

/// Copies the events that other stores' relays send to a topic into `store`, with their streams,
/// versions, ids, sources, times and context. Positions and commit times are the store's own. The
/// broker is acknowledged only for what is synced.
///
/// It runs on the calling thread until it is stopped, has drained, or the store closes. Several may
/// run on one store, each with its own topic. It fails with `diverged`, having stored all before
/// that, at a fork, a gap in a stream's versions, or a stream that two stores claim.
Result<Followed> follow(const Store& store, const std::shared_ptr<Source>& source,
                        const FollowOptions& options = {});

/// A group that is this store's alone, for the source of `follow`.
Membership follower_group(const Store& store);

struct PromoteOptions {
  /// The primary's `StoreOptions::source`. Needed only if its events do not show it.
  std::string source{};
  /// How long to wait for the follower's process to close the store.
  std::chrono::milliseconds lock_timeout{0};
};

/// Makes the follower of one store that store's successor: it takes its id and source, and the next
/// epoch. Nothing may have it open for writing, and readers must open it again afterwards. A store
/// that has followed several, or has events of its own, is refused.
Result<StoreInfo> promote(const std::string& path, const PromoteOptions& options = {});

}  // namespace stela
