#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <typeindex>
#include <utility>

#include <stela/domain/handler.hpp>

// Reactions within the process, to what repositories and units of work commit. They do not see
// `Store::append`; a subscription does. All of this is thread-safe, and a function may be called
// from several threads at once. Through a tenant's handle, it hears only that tenant.
namespace stela {

namespace detail {
struct Reaction;
}

/// Keeps a handler or a listener registered. Its destructor waits for calls on other threads, so
/// what the function uses need only outlive it.
class [[nodiscard]] Registration {
 public:
  Registration() = default;
  explicit Registration(std::shared_ptr<detail::Reaction> reaction)
      : reaction_(std::move(reaction)) {}
  Registration(Registration&&) noexcept = default;
  Registration& operator=(Registration&& other) noexcept;
  ~Registration();

 private:
  std::shared_ptr<detail::Reaction> reaction_;
};

/// Runs `handler` on each of its events inside their unit of work, before the commit, in the order
/// of registration. What it raises is handled in the next round, of at most 32. If it fails,
/// nothing is stored. After a conflict it runs again, so it should have no other effects.
Registration before_commit(const Store& store, Handler handler);

/// Calls `listener` with each committed event of this type, on the thread that learns of the
/// commit. It is best effort: a crash loses the call, and an error is only logged.
Registration listen(const Store& store, std::string_view type,
                    std::function<void(const EventView&)> listener);

namespace detail {
Registration listen(const Store& store, std::type_index type,
                    std::function<void(const void*)> listener);
void notify(const Store& store, std::type_index type, const void* notification);
}  // namespace detail

/// The same for a typed event, where it may take `const EventView&` next; or for the notifications
/// of exactly the type `Subject`.
template <class Subject, class Listener>
Registration listen(const Store& store, Listener listener) {
  const auto check = [](const Result<Outcome>& outcome) {
    if (outcome->verdict != Verdict::accepted)
      throw Exception({ErrorCode::handler_failed, outcome->error});
  };
  if constexpr (requires { typename detail::EventsOf<Subject>::Type; }) {
    using Events = typename detail::EventsOf<Subject>::Type;
    return listen(store, Events::types.front().name, [=](const EventView& event) mutable {
      Events::visit(event, [&](const Subject& table) {
        check(detail::outcome_of([&] { return detail::call_with(listener, table, event, event); }));
      }).value();
    });
  } else {
    return detail::listen(store, typeid(Subject), [=](const void* notification) mutable {
      check(
          detail::outcome_of([&] { return listener(*static_cast<const Subject*>(notification)); }));
    });
  }
}

/// Calls the listeners of this value's type, now. Nothing is stored.
template <class Notification>
void notify(const Store& store, const Notification& notification) {
  detail::notify(store, typeid(Notification), &notification);
}

}  // namespace stela
