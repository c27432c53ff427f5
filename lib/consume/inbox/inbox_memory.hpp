#pragma once

#include <chrono>
#include <string>

#include <stela/store/store.hpp>

#include "delivery/parked.hpp"
#include "domain/row_cache.hpp"

namespace stela::consume {

/// Which events a handler has handled. It forgets them in time, and keeps for each source how far
/// that has come, so that it never takes a forgotten event for a new one.
class InboxMemory {
 public:
  enum class Answer { unseen, handled, skipped, cannot_tell };

  InboxMemory(Store store, const std::string& name, std::chrono::seconds remember_for);

  Result<void> start();

  Result<Answer> recall(const EventView& event) const;
  Result<void> remember(const EventView& event, domain::RowCache& rows) const;

  /// Looks at up to `rows` of them, if it is time to. There is no timer: an idle inbox does not
  /// grow.
  Result<void> forget_some(std::size_t rows, const delivery::Parked& parked);

 private:
  /// Where an event stands among those of its source.
  struct Place {
    Time time{};
    /// 0 unless the sender is a store.
    Position position{};
  };

  Result<std::optional<Place>> forgotten_through(std::string_view source_key) const;

  Store store_;
  std::string prefix_;
  std::chrono::seconds remember_for_;
  /// The latest of every source's. Later events need no look-up.
  std::optional<Time> forgotten_time_;

  Time next_sweep_{};
  /// Set during a sweep.
  std::optional<std::string> sweep_from_;
  Time sweep_cutoff_;
};

}  // namespace stela::consume
