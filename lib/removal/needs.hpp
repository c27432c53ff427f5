#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include <stela/store/store.hpp>

namespace stela::removal {

/// What a store's relays, subscriptions and projections have yet to read, running or not. It only
/// shrinks with time, unless a new one starts.
class Needs {
 public:
  static Result<Needs> of(const Store& store);

  /// Every event past this is needed.
  Position through() const { return through_; }
  /// No event up to this is.
  Position none_through() const { return none_through_; }
  /// Who needs the event, if anyone does. They need the rest of its stream too.
  const std::string* needed_by(const EventView& event) const;

  /// Fails with `conflict` if someone new has started.
  Result<void> check_current(const Store& store) const;

 private:
  struct Lane {
    Version first;
    std::size_t reader;
  };

  Result<void> add_relays(const Store& store);
  Result<void> add_projections(const Store& store);
  void add_cursor(Position cursor, std::string reader);

  std::vector<std::string> keys_;
  std::vector<std::string> readers_;
  Position through_;
  Position none_through_;
  std::size_t slowest_ = 0;
  /// By the stream's key prefix.
  absl::flat_hash_map<std::string, Lane> lanes_;
};

}  // namespace stela::removal
