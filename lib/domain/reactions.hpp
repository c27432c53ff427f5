#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include <stela/domain/reactions.hpp>

#include "domain/cache_era.hpp"

namespace stela {
namespace domain {
class Reactions;
}

/// One registered function.
struct detail::Reaction {
  std::weak_ptr<domain::Reactions> registry{};
  /// Unset: every tenant.
  std::optional<std::string> tenant{};

  // It has one of these three.
  std::optional<Handler> handler{};
  std::string event_type{};
  std::optional<std::type_index> notification_type{};

  /// A listener's, which takes the `EventView` or the notification.
  std::function<void(const void*)> listener{};

  std::atomic<bool> cancelled = false;
  std::atomic<int> calls = 0;

  /// Runs `call` unless it has been cancelled, or is another tenant's.
  void run(std::string_view for_tenant, Visitor<> call);
  /// Returns once no other thread is in `run`.
  void cancel();
};

namespace domain {

/// A store's handlers and listeners. Thread-safe.
class Reactions : public std::enable_shared_from_this<Reactions> {
 public:
  using List = std::vector<std::shared_ptr<detail::Reaction>>;

  /// It lasts as long as any handle of the store.
  static Reactions& of(const Store& store);

  void add(const std::shared_ptr<detail::Reaction>& reaction);
  void remove(const detail::Reaction& reaction);

  /// As of now. Null if there are none.
  std::shared_ptr<const List> list() const;

  bool has_handlers_for(EventSpan events) const;
  /// Tells the listeners of `events`, whose commit ended at `last`.
  void broadcast(const Store& store, EventSpan events, Position last) const;

  CacheEra& cache_era() { return cache_era_; }

 private:
  void replace(List list);

  mutable std::mutex mutex_;
  std::shared_ptr<const List> list_;
  std::atomic<bool> has_any_ = false;
  CacheEra cache_era_;
};

}  // namespace domain
}  // namespace stela
