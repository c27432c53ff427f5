#pragma once

#include <chrono>
#include <stop_token>

#include <stela/base/types.hpp>

namespace stela {

/// How long a transport or source that is told to stop still waits for answers under way.
inline constexpr std::chrono::seconds stop_grace{1};

/// False if `stop` was requested first.
bool sleep_until(Deadline deadline, const std::stop_token& stop);

/// The pauses between tries to reconnect. They double from 50 ms to 5 s, less a random part of up
/// to a quarter, so that clients which lost a broker together do not return together.
class Backoff {
 public:
  std::chrono::milliseconds next();
  /// Sleeps for `next()`. False if `stop` was requested.
  bool wait(const std::stop_token& stop);
  /// After a success.
  void reset() { pause_ = first_pause; }

 private:
  static constexpr std::chrono::milliseconds first_pause{50};
  static constexpr std::chrono::milliseconds longest_pause{5000};

  std::chrono::milliseconds pause_ = first_pause;
};

}  // namespace stela
