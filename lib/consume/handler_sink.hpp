#pragma once

#include <mutex>
#include <optional>
#include <string_view>

#include <stela/delivery/delivery.hpp>
#include <stela/domain/handler.hpp>

#include "consume/crash_guard.hpp"
#include "delivery/meters.hpp"
#include "domain/work.hpp"
#include "store/tracer_slot.hpp"

namespace stela::consume {

/// A transport whose destination is a handler. Each call's work is committed without a sync: if a
/// power loss takes it back, the record that the event was handled goes with it.
class HandlerSink : public Transport {
 public:
  /// `store` must not keep the store open. Only with a `name` are crashes counted.
  HandlerSink(const Store& store, const std::optional<std::string>& name, Handler handler,
              const RetryPolicy& retry);

  BatchLimits limits() const override { return {.keeps_order = true}; }
  void send(std::span<Message> batch, std::stop_token stop) override;

  const std::shared_ptr<delivery::Meters>& meters() const { return meters_; }

 protected:
  /// Adds the record of a successful call to its work.
  using Record = absl::FunctionRef<Result<void>(detail::Work&)>;

  virtual Result<Outcome> deliver(const Message& message) = 0;
  virtual Result<void> end_batch(std::size_t messages) = 0;

  /// Calls the handler, and commits its work.
  Result<Outcome> call(const Message& message, const EventView& event, Record record);

  /// From now on a call that is still under way commits nothing, since another run may take over.
  /// Thread-safe.
  Result<void> retire();

  const Store& store() const { return store_; }
  const Handler& handler() const { return handler_; }
  std::optional<CrashGuard>& crashes() { return crashes_; }

 private:
  Result<Outcome> transact(const EventView& event, std::uint32_t attempt, Record record);
  /// What the handler appends takes its context from `cause`.
  Result<Outcome> transact_for(const EventView& cause, const EventView& event,
                               std::uint32_t attempt, Record record);

  Store store_;
  std::string name_;
  const TracerSlot& tracer_;
  std::shared_ptr<delivery::Meters> meters_ = std::make_shared<delivery::Meters>();
  /// Whether the message in hand has reached the handler.
  bool has_called_ = false;
  Handler handler_;
  std::uint32_t most_deaths_;
  std::optional<CrashGuard> crashes_;
  UnitOfWork unit_;
  std::mutex committing_;
  bool retired_ = false;
};

}  // namespace stela::consume
