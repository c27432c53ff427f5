#pragma once

#include <functional>
#include <memory>
#include <string>

#include <stela/base/result.hpp>
#include <stela/delivery/delivery.hpp>
#include <stela/store/store.hpp>

namespace stela {

class DeadLetterListener;

struct DeadLetter {
  /// Of the relay, the subscription or the inbox ("CONSUMER/HANDLER"), as `Outbox` takes it.
  std::string name;
  /// With the position to redrive or skip, and the last error.
  Publication publication;
};

/// Keeps a callback registered. Its destructor waits for calls that other threads have under way.
class [[nodiscard]] DeadLetterWatch {
 public:
  DeadLetterWatch(DeadLetterWatch&&) noexcept = default;
  DeadLetterWatch& operator=(DeadLetterWatch&& other) noexcept;
  ~DeadLetterWatch();

 private:
  friend class DeadLetterListener;
  explicit DeadLetterWatch(std::shared_ptr<DeadLetterListener> listener)
      : listener_(std::move(listener)) {}

  std::shared_ptr<DeadLetterListener> listener_;
};

/// Calls `callback` whenever a relay, subscription or inbox of the store gives up on an event, once
/// that is durable. A crash in between loses the call, but not the dead letter.
///
/// It runs on the thread of whichever gave up, which delivers nothing meanwhile, so several calls
/// may run at once. No lock is held: it may use the store, and redrive or skip. An exception is
/// logged.
Result<DeadLetterWatch> on_dead_letter(const Store& store,
                                       std::function<void(const DeadLetter&)> callback);

}  // namespace stela
