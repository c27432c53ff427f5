#pragma once

#include <map>
#include <mutex>
#include <string>

#include "consume/handler_sink.hpp"
#include "delivery/feed.hpp"

namespace stela::consume {

/// Hands a store's events to a handler. The checkpoint is saved only now and then, so a call that
/// writes leaves a mark in its own commit, which stays until the checkpoint covers the event.
class SubscriptionSink final : public HandlerSink, public delivery::Sidecar {
 public:
  /// A row of `handled_table`.
  struct Mark {
    Position position;
    std::string tenant;
    std::string stream;
    Version version;

    static Result<Mark> decode(std::string_view key, std::string_view row);
  };

  SubscriptionSink(const Store& store, const std::optional<std::string>& name, Handler handler,
                   const RetryPolicy& retry);

  Destination destination() const override { return {.kind = "subscription"}; }

  Result<void> start(delivery::Snapshot& ledger) override;
  Result<void> after_save(const delivery::Ledger& ledger) override;
  Result<void> stopped() override { return retire(); }

 private:
  Result<Outcome> deliver(const Message& message) override;
  Result<void> end_batch(std::size_t messages) override;
  std::string key_of(const EventView& event) const;
  bool is_marked(const EventView& event);

  /// Unset without a name.
  std::optional<std::string> prefix_;
  bool batch_wrote_ = false;

  std::mutex mutex_;
  /// By their rows' keys.
  std::map<std::string, Mark> marks_;
  /// No later event has a mark. Only the handler's thread uses it.
  Position last_marked_;
};

}  // namespace stela::consume
