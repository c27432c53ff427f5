#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include <absl/container/flat_hash_set.h>

#include <stela/removal/removal.hpp>

#include "removal/requests.hpp"
#include "store/format/keys.hpp"

namespace stela::removal {

/// What is to be erased from one stream.
struct StreamPlan {
  Versions versions{};
  /// Of those events. An empty name stands for any.
  std::set<std::string> types{};
  /// None of them lies before this.
  Position first{UINT64_MAX};
  bool needs_notice = false;
};

/// The streams that unfinished erasures touch. It is stored before any event is changed, since an
/// erased event no longer shows why it was selected.
class Plan {
 public:
  /// A dry run stores nothing.
  Plan(const Store& store, const RemovalOptions& options) : store_(store), options_(options) {}

  /// Finds the request's events, through the index if its `tag` is known. Counts into `found`.
  Result<void> add(const Request& request, const std::string& tag, Erased& found);
  /// A stream of which only parked messages are erased.
  Result<void> add_name(StreamName name);
  Result<void> save();

  Result<void> for_each(const std::function<Result<void>(StreamName, StreamPlan&)>& visit) const;
  Result<bool> has(StreamName name) const;
  static void put(Commit& commit, StreamName name, const StreamPlan& plan);
  Result<void> clear() const;

 private:
  Result<void> add_stream(const Request& request, const std::string& stream, Erased& found);
  Result<void> add_event(const Request& request, const EventView& event, Erased& found);
  Result<void> add_removed(const Request& request, std::string_view stream, Version removed);
  Result<StreamPlan*> entry(StreamName name);

  const Store& store_;
  const RemovalOptions& options_;
  /// By the stream's key prefix.
  std::map<std::string, StreamPlan> unsaved_;
  /// In a dry run, their hashes.
  absl::flat_hash_set<std::uint64_t> counted_streams_;
  std::uint64_t events_seen_ = 0;
};

}  // namespace stela::removal
