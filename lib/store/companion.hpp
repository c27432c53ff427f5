#pragma once

#include <memory>
#include <string>

#include <stela/store.hpp>

namespace stela {

/// Something that runs beside an open store and must stop before it closes, such as a relay.
class Companion {
 public:
  virtual ~Companion() = default;

  /// New events can be read. It runs on the commit path: only wake a thread.
  virtual void on_commit() = 0;

  /// The store is about to close. Every companion hears this before any is waited for.
  virtual void request_stop() = 0;

  /// Returns once the companion has saved its state, or soon after `deadline`. The store still
  /// takes commits meanwhile.
  virtual void await_stop(Deadline deadline) = 0;
};

/// Fails with `in_use` if `name` is attached already. The store keeps `companion` until it is
/// detached or the store has closed.
Result<void> attach(const Store& store, const std::string& name,
                    std::shared_ptr<Companion> companion);

/// Once this returns, `on_commit` is not called again.
void detach(const Store& store, const std::string& name);

/// A handle that does not keep the store open. A companion's thread holds one, so that the store
/// still closes with its user's last handle.
Store non_owning(const Store& store);

}  // namespace stela
