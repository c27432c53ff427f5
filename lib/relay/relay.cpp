#include <utility>

#include <stela/relay/relay.hpp>

#include "base/errors.hpp"
#include "relay/relay_thread.hpp"

namespace stela {

Result<Relay> Relay::start(const Store& store, const std::string& name,
                           std::shared_ptr<Transport> transport, RelayOptions options) {
  return RelayThread::start(
      store, {.name = name, .sink = std::move(transport), .options = std::move(options)});
}

Relay& Relay::operator=(Relay&& other) noexcept {
  if (this != &other) {
    (void)stop();  // a failure is logged
    Outbox::operator=(std::move(other));
  }
  return *this;
}

Relay::~Relay() {
  (void)stop();  // a failure is logged
}

Result<RelayStatus> Relay::drain(Deadline deadline) const {
  STELA_TRY(thread_->runner().drain(deadline));
  return status();
}

Result<void> Relay::wait(Deadline deadline) const { return thread_->runner().wait(deadline); }

Result<void> Relay::stop() const { return stop(default_stop_deadline()); }

Result<void> Relay::stop(Deadline deadline) const {
  return thread_ ? thread_->stop(deadline) : Result<void>();
}

}  // namespace stela
