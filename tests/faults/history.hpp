#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <stela/store/store.hpp>

namespace stela::testing {

inline constexpr std::size_t writers = 3;
/// This writer finishes early. Then its first stream is truncated, and its second erased.
inline constexpr std::size_t victim = 2;
/// Only the erased stream's payloads have this.
inline constexpr std::string_view secret = "Zq7#kX2@wV9!";

inline constexpr std::string_view table = "state";
inline constexpr std::string_view relay_name = "relay";

inline std::string stream_of(std::size_t writer, std::size_t side) {
  return std::string(side == 0 ? "left-" : "right-") + std::to_string(writer);
}

struct PlannedCommit {
  Durability durability = Durability::durable;
  /// For each of the writer's two streams.
  std::array<std::vector<Event>, 2> events{};
  /// An empty value erases the row.
  std::map<std::string, std::string> rows{};
  /// Of its last event, once it has been acknowledged.
  Position position{};
};

/// What each writer commits, in order, and what the relay has sent.
struct History {
  std::array<std::vector<PlannedCommit>, writers> commits{};
  /// The victim's first stream loses the versions below this.
  Version truncated_before{};
  std::map<Position, std::string> published_ids{};
};

/// What a store has told its users up to some moment.
struct Promise {
  enum class Stage : std::uint8_t { not_begun, begun, done };
  /// How many of each writer's commits.
  using Counts = std::array<std::size_t, writers>;

  bool is_created = false;
  Counts acknowledged{};
  /// These survive the death of the process.
  Counts buffered{};
  Counts durable{};
  Position durable_position{};
  Position published{};
  Stage truncation = Stage::not_begun;
  Stage erasure = Stage::not_begun;

  Promise without_power_loss() const {
    Promise promise = *this;
    promise.durable = buffered;
    return promise;
  }
};

class Promises {
 public:
  explicit Promises(const Promise& first = {}) : promise_(first) {}

  Promise now() const {
    const std::lock_guard lock(mutex_);
    return promise_;
  }

  void change(const auto& edit) {
    const std::lock_guard lock(mutex_);
    edit(promise_);
  }

 private:
  mutable std::mutex mutex_;
  Promise promise_;
};

}  // namespace stela::testing
