#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <poll.h>
#include <sys/eventfd.h>

#include <stela/base/types.hpp>

#include "base/errors.hpp"
#include "base/file_descriptor.hpp"

namespace stela {

/// Sleeps until one of `descriptors` can be read, or until `deadline`, or for no reason.
template <class... Descriptors>
void wait_for_input(Deadline deadline, Descriptors... descriptors) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
  const auto wait = static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT32_MAX));
  std::array watched{pollfd{descriptors, POLLIN, 0}...};
  ::poll(watched.data(), watched.size(), deadline == Deadline::max() ? -1 : wait);
}

/// Lets other threads wake one that waits for a socket.
class Wakeup {
 public:
  Result<void> open() {
    if (!event_) event_ = FileDescriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    return event_ ? Result<void>() : errno_error("cannot create an eventfd");
  }

  /// Thread-safe. Until the next `wait`, further rings cost no system call.
  void ring() {
    if (!rung_.exchange(true)) ::eventfd_write(event_.get(), 1);
  }

  /// Returns at once if it has rung since the last wait. A negative `socket` is none.
  void wait(Deadline deadline, int socket) {
    if (!rung_) wait_for_input(deadline, socket, event_.get());
    eventfd_t rings = 0;
    if (rung_ && ::eventfd_read(event_.get(), &rings) == 0) rung_.exchange(false);
  }

 private:
  FileDescriptor event_;
  std::atomic<bool> rung_ = false;
};

}  // namespace stela
