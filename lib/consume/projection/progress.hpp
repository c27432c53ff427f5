#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>

#include <stela/base/result.hpp>

namespace stela::consume {

/// How far a running projection has come.
struct Progress {
  /// Reads see every event up to here.
  Position served{};
  bool live_runs = false;
  bool live_is_inline = false;
  bool rebuilding = false;
  bool rebuild_wanted = false;
  bool ended = false;
  /// Why the live or the next build last stopped.
  std::optional<Error> failure{};

  bool is_stuck() const { return !live_runs && !rebuilding; }
};

/// Lets other threads wait for it. Thread-safe.
class ProgressBoard {
 public:
  explicit ProgressBoard(std::string projection) : projection_(std::move(projection)) {}

  void update(Visitor<Progress&> change);

  /// Waits until reads see `position`, or the projection is inline. Says whether it was the first.
  Result<bool> await_served(Position position, Deadline deadline);
  Result<void> await_rebuilt(Deadline deadline);

 private:
  Result<void> await(Deadline deadline, Visitor<const Progress&> is_reached,
                     Visitor<const Progress&> is_hopeless);

  std::string projection_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Progress progress_;
};

}  // namespace stela::consume
