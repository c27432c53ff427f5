#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <stela/base/result.hpp>
#include <stela/delivery/delivery.hpp>
#include <stela/store/store.hpp>
#include <stela/transport/transport.hpp>

namespace stela {

struct ReplayOptions {
  /// Both inclusive.
  std::optional<Position> from{};
  std::optional<Position> to{};
  /// On the event's time: `since` is inclusive, `until` exclusive.
  std::optional<Time> since{};
  std::optional<Time> until{};
  std::optional<std::string> stream{};
  /// Any of these, after upcasting. Empty: all.
  std::vector<std::string> types{};
  /// Unset: the handle's or the scope's; else every tenant, or with `stream` the default one.
  std::optional<std::string> tenant{};
  /// Only count. The transport is not touched, and may be null.
  bool dry_run = false;
  /// Upcasters, filter, translation, payload format, topics and retries, as for a relay. Its
  /// `start` must stay unset.
  DeliveryOptions delivery{};
  /// Cancels the replay.
  std::stop_token stop{};
  /// It can cancel the replay too.
  StageProgress progress{};
};

struct Replayed {
  /// Messages that the transport accepted, or in a dry run would have been given.
  std::uint64_t delivered = 0;
  /// Events that were taken up and not delivered: the `failures` and those behind them.
  std::uint64_t undelivered = 0;
  /// The events that failed, in position order.
  std::vector<Publication> failures{};
  /// Every selected event up to here was taken up.
  Position position{};
  /// It reached the end: it was neither cancelled nor stopped by `max_blocked_streams`.
  bool finished = false;
};

/// Sends stored events again, on the calling thread, under a relay's rules for order and retries,
/// and ends when `Relay::drain` would. It covers the events stored when it began. It writes
/// nothing, so it works on a read-only store and leaves every relay alone.
Result<Replayed> replay(const Store& store, std::shared_ptr<Transport> transport,
                        const ReplayOptions& options = {});

}  // namespace stela
