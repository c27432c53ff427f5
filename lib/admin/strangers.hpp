#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <sys/socket.h>

namespace stela::admin {

/// The connections that have not shown the token. The oldest makes way for a new one, so that they
/// cannot keep an operator out. A time-out would not stop one that sends a byte now and then.
/// Every member is thread-safe.
class Strangers {
 public:
  explicit Strangers(std::size_t most) : most_(most) {}

  void add(int socket) {
    const std::lock_guard lock(mutex_);
    sockets_.push_back(socket);
    if (sockets_.size() <= most_) return;
    ::shutdown(sockets_.front(), SHUT_RDWR);
    sockets_.pop_front();
  }

  /// At the latest before the socket is closed.
  void remove(int socket) {
    const std::lock_guard lock(mutex_);
    std::erase(sockets_, socket);
  }

 private:
  std::size_t most_;
  std::mutex mutex_;
  std::deque<int> sockets_;
};

}  // namespace stela::admin
