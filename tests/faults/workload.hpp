#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <stela/relay/relay.hpp>

#include "faults/disk.hpp"
#include "faults/history.hpp"

namespace stela::testing {

StoreOptions small_store(OpenMode mode);

/// Creates a store and uses all of it: commits of each durability, a relay, a truncation, an
/// erasure, a reopening and a compaction. It goes on after errors, as far as it can.
class Workload {
 public:
  struct Shape {
    std::size_t commits_per_phase = 10;
    /// Otherwise the writers take turns, and a seed gives nearly the same calls each time.
    bool is_concurrent = true;
    /// Enough to fill the write buffers.
    bool has_large_events = false;
    /// The images of an erasure are large, and take several times as long to check.
    bool has_erasure = true;
  };

  Workload(std::uint64_t seed, Shape shape);

  void run(const std::string& folder);
  /// Only the first phases. Returns the files of the open store, with the last commits in the log
  /// and the mark up to date.
  Image run_until_killed(const std::string& folder);

  const Promises& promises() const { return promises_; }
  /// These two once `run` has returned.
  const History& history() const { return history_; }
  const std::vector<Error>& errors() const { return errors_; }

 private:
  class Witness;

  bool open(const std::string& folder);
  void close();
  /// Each of the first `count` writers makes its next commits, while `meanwhile` runs.
  void commit_phase(std::size_t count, const std::function<void()>& meanwhile);
  void commit_next(std::size_t writer);
  void remove_events();
  void sync();
  void note_durable(const Promise& before, Position position);
  template <class T>
  bool succeeded(const Result<T>& result);

  Shape shape_;
  History history_;
  Promises promises_;
  std::optional<Store> store_;
  std::optional<Relay> relay_;
  std::array<bool, writers> has_failed_{};
  std::mutex mutex_;
  std::vector<Error> errors_;
};

}  // namespace stela::testing
