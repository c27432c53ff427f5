#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <stela/domain/handler.hpp>
#include <stela/relay/relay.hpp>

namespace stela {

struct SubscriptionOptions {
  /// With a name, it is used only the first time.
  Start start{};

  // An event must pass each of these that is set, and be of one of the handler's types.
  std::optional<std::string> stream{};
  /// The streams named "CATEGORY-...".
  std::optional<std::string> category{};
  /// Any of the types, after upcasting, and all of the tags.
  std::vector<std::string> types{};
  std::vector<std::string> tags{};
  Query query{};
  /// Unset: that of a tenant's handle; else every tenant, or with `stream` the default one.
  std::optional<std::string> tenant{};

  Upcasters upcasters{};
  Ordering ordering = Ordering::per_stream;
  RetryPolicy retry{};
};

/// Gives a handler the stored events and then each new one, with no gap or repeat, on a thread of
/// its own. Each call has its own unit of work, and the event's context.
///
/// It is a relay whose transport is the handler, with the same retries, dead letters and operator's
/// calls: an event that fails holds back its stream, and otherwise they come in position order.
class [[nodiscard]] Subscription : public Relay {
 public:
  /// Keeps a checkpoint under `name`, and continues from it. What the handler does through its unit
  /// of work happens exactly once. After a crash, anything else that it does may be repeated.
  static Result<Subscription> start(const Store& store, const std::string& name, Handler handler,
                                    SubscriptionOptions options = {});

  /// Stores nothing of its own, so it also works on a read-only store.
  static Result<Subscription> start(const Store& store, Handler handler,
                                    SubscriptionOptions options = {});

 private:
  explicit Subscription(Relay relay) : Relay(std::move(relay)) {}
};

}  // namespace stela
