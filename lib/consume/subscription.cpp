#include <stela/consume/subscription.hpp>

#include "base/errors.hpp"
#include "consume/subscription_sink.hpp"
#include "domain/schemas.hpp"
#include "relay/relay_thread.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

Result<Relay> start_relay(const Store& store, const std::optional<std::string>& name,
                          Handler handler, SubscriptionOptions options) {
  STELA_TRY(domain::register_unless_read_only(store, handler.schemas()));
  RelayPlan plan{
      .noun = "subscription",
      .name = name,
      .options = {.start = options.start,
                  .upcasters = std::move(options.upcasters),
                  .ordering = options.ordering,
                  .retry = options.retry},
      .scope = {.events = {.types = options.types.empty() ? handler.types() : options.types,
                           .tags = std::move(options.tags),
                           .query = std::move(options.query)},
                .stream = std::move(options.stream),
                .synced_only = name.has_value()}};
  // It outlives the scope that it is started in, so only a handle can narrow it.
  const auto unscoped = ContextScope::exactly({});
  plan.scope.events.tenant = STELA_TRY(Tenancy::of_call(store, options.tenant));
  if (options.category) {
    plan.options.filter = [prefix = *options.category + '-'](const EventView& event) {
      return event.stream.starts_with(prefix);
    };
  }
  const auto sink = std::make_shared<consume::SubscriptionSink>(non_owning(store), name,
                                                                std::move(handler), options.retry);
  plan.sink = sink;
  plan.handler_meters = sink->meters();
  if (name) plan.sidecar = sink;
  return RelayThread::start(store, std::move(plan));
}

}  // namespace

Result<Subscription> Subscription::start(const Store& store, const std::string& name,
                                         Handler handler, SubscriptionOptions options) {
  return Subscription(STELA_TRY(start_relay(store, name, std::move(handler), std::move(options))));
}

Result<Subscription> Subscription::start(const Store& store, Handler handler,
                                         SubscriptionOptions options) {
  return Subscription(STELA_TRY(start_relay(store, {}, std::move(handler), std::move(options))));
}

}  // namespace stela
