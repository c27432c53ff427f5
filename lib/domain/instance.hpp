#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <stela/domain/aggregate.hpp>

#include "domain/folded.hpp"
#include "store/format/keys.hpp"

namespace stela::detail {

class Aggregates;
class Work;

/// What the copies of a `Loaded` share.
class Instance {
 public:
  Instance(std::shared_ptr<Aggregates> aggregates, StreamName name, domain::Folded folded,
           bool is_worth_keeping);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  Aggregates& aggregates() const { return *aggregates_; }
  StreamName name() const { return {tenant_, stream_}; }
  const std::string& stream() const { return stream_; }
  AnyState& state() const { return *state_; }
  Version version() const { return version_; }
  const std::vector<Event>& uncommitted() const { return uncommitted_; }
  /// An event could not be applied, so the state is not to be trusted.
  const std::optional<Error>& failure() const { return failure_; }

  /// Applies the event, and hands it to the unit of work if there is one.
  void raise(Event event);
  /// Applies an event that the unit of work has.
  void absorb(Event event);

  Work* work() const { return work_; }
  void join(Work& work) { work_ = &work; }
  /// Lets `leave_uncommitted` undo what is raised from now on, which is not the owner's doing.
  void mark_own_events();
  void leave_uncommitted();
  /// `version` is the stream's after the commit, which with `repeated` was an earlier one.
  void leave_committed(Version version, bool repeated);
  /// That version, if its last commit was a repeat.
  std::optional<Version> repeated_version() const { return repeated_version_; }

 private:
  struct Backup {
    std::size_t events;
    /// Copied only once there is something to undo.
    std::unique_ptr<AnyState> state{};
  };

  std::shared_ptr<Aggregates> aggregates_;
  std::string tenant_;
  std::string stream_;
  std::unique_ptr<AnyState> state_;
  Version version_;
  /// The cache would like the state back.
  bool is_worth_keeping_;
  std::vector<Event> uncommitted_;
  std::optional<Error> failure_;
  std::optional<Version> repeated_version_;
  Work* work_ = nullptr;
  std::optional<Backup> backup_;
};

}  // namespace stela::detail
