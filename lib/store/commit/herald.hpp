#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "base/doorbell.hpp"

namespace stela {

class Companion;

/// Tells companions of new commits. Waking many would hold up the committer, so then a thread of
/// its own does that. Thread-safe.
class Herald {
 public:
  void add(Companion& companion);
  /// Once this returns, the companion is not told again.
  void remove(const Companion& companion);

  void announce();

 private:
  void tell_all();
  void run(const std::stop_token& stop);

  std::mutex mutex_;
  std::vector<Companion*> companions_;
  std::atomic<bool> are_many_ = false;
  Doorbell doorbell_;
  std::jthread thread_;
};

}  // namespace stela
