#pragma once

#include <algorithm>
#include <optional>

#include <stela/schema/upcast.hpp>

#include "domain/folded.hpp"
#include "schema/event_errors.hpp"

namespace stela::domain {

/// Applies a stream's stored events to a state. It is not `Upcasters::read`, since the version
/// counts stored events, even those that give none.
class StreamFold {
 public:
  StreamFold(Folded& folded, const Upcasters& upcasters)
      : folded_(folded), upcasters_(upcasters), began_empty_(folded.version == 0) {}

  /// Says whether to go on.
  bool take(const EventView& event) {
    folded_.version = event.version;
    folded_.added_bytes += event.data.size();
    if (schema::is_placeholder(event)) [[unlikely]] {
      return take_placeholder(event);
    }
    return upcasters_.is_current(event) ? apply(event) : apply_upcast(event);
  }

  const std::optional<Error>& failure() const { return failure_; }
  /// The stream was erased after the state that it began with was made.
  bool is_outdated() const { return is_outdated_; }

 private:
  /// Only an upcaster can say what the state is without the event.
  bool take_placeholder(const EventView& event) {
    if (event.type == erasure_type) {
      is_outdated_ = !began_empty_;
      if (is_outdated_ || has_met_erased_) return !is_outdated_;
    }
    has_met_erased_ |= event.type == erased_type;
    if (!upcasters_.is_current(event)) return apply_upcast(event);
    failure_ = schema::wrong_version(event, std::nullopt);
    return false;
  }

  bool apply(const EventView& event) {
    auto applied = folded_.state->apply(event);
    if (!applied) failure_ = std::move(applied).error();
    return !failure_;
  }

  bool apply_upcast(const EventView& event) {
    const auto current = upcasters_.upcast(event);
    if (!current) failure_ = current.error();
    return !failure_ && std::ranges::all_of(*current, [&](const auto& one) { return apply(one); });
  }

  Folded& folded_;
  const Upcasters& upcasters_;
  bool began_empty_;
  bool has_met_erased_ = false;
  bool is_outdated_ = false;
  std::optional<Error> failure_;
};

}  // namespace stela::domain
