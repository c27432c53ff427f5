#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <stela/domain/unit_of_work.hpp>
#include <stela/transport/transport.hpp>

namespace stela {

namespace detail {

/// Calls `function` with `subject` and whichever of the others it takes.
template <class Function, class Subject, class Extra>
decltype(auto) call_with(Function& function, const Subject& subject, const EventView& event,
                         Extra& extra) {
  if constexpr (std::is_invocable_v<Function&, const Subject&, const EventView&, Extra&>) {
    return function(subject, event, extra);
  } else if constexpr (std::is_invocable_v<Function&, const Subject&, Extra&>) {
    return function(subject, extra);
  } else if constexpr (std::is_invocable_v<Function&, const Subject&, const EventView&>) {
    return function(subject, event);
  } else {
    static_assert(std::is_invocable_v<Function&, const Subject&>,
                  "a handler takes each of its events as a const reference, and then "
                  "`const EventView&`, its `UnitOfWork&` or `Rows&`, or both");
    return function(subject);
  }
}

template <class Call>
Result<Outcome> outcome_of(Call call) {
  using Returned = std::invoke_result_t<Call&>;
  if constexpr (std::is_void_v<Returned>) {
    call();
  } else if constexpr (std::is_same_v<Returned, Outcome> ||
                       std::is_same_v<Returned, Result<Outcome>>) {
    return call();
  } else if (auto done = call(); !done) {
    return std::move(done).error();
  }
  return Outcome::accepted();
}

inline std::vector<std::string> names_of(std::span<const EventType> types) {
  std::vector<std::string> names;
  for (const EventType& type : types) names.emplace_back(type.name);
  return names;
}

}  // namespace detail

/// Code that reacts to events within a unit of work. `on` makes one for typed events.
///
/// Its function takes the event, and may take `UnitOfWork&` last. It returns nothing, a `Result`,
/// or an `Outcome`. An error or an exception is a failure, and then none of its work is stored.
class Handler {
 public:
  using Function = std::function<Result<Outcome>(const EventView&, UnitOfWork&)>;

  /// For every event.
  template <class Callable>
    requires std::is_invocable_v<Callable&, const EventView&> ||
             std::is_invocable_v<Callable&, const EventView&, UnitOfWork&>
  Handler(Callable callable) : Handler({}, std::move(callable)) {}

  /// For the events of these types, whatever their payloads.
  template <class Callable>
  Handler(std::vector<std::string> types, Callable callable)
      : types_(std::move(types)),
        function_(
            [callable = std::move(callable)](const EventView& event, UnitOfWork& work) mutable {
              return detail::outcome_of(
                  [&] { return detail::call_with(callable, event, event, work); });
            }) {}

  static Handler typed(std::span<const EventType> schemas, Function function) {
    return {detail::names_of(schemas), schemas, std::move(function)};
  }

  /// None means all.
  const std::vector<std::string>& types() const { return types_; }
  std::span<const EventType> schemas() const { return schemas_; }
  bool takes(std::string_view type) const {
    return types_.empty() || std::ranges::find(types_, type) != types_.end();
  }

  Result<Outcome> operator()(const EventView& event, UnitOfWork& work) const {
    return function_(event, work);
  }

 private:
  Handler(std::vector<std::string> types, std::span<const EventType> schemas, Function function)
      : types_(std::move(types)), schemas_(schemas), function_(std::move(function)) {}

  std::vector<std::string> types_;
  std::span<const EventType> schemas_;
  Function function_;
};

/// A handler of typed events: `stela::on<OrderPaid>([](const OrderPaid& paid, UnitOfWork& work)
/// {})`. The function may take `const EventView&` second.
template <class... Tables, class Function>
Handler on(Function function) {
  using Events = typename detail::EventsOf<Tables...>::Type;
  return Handler::typed(Events::types, [function = std::move(function)](const EventView& event,
                                                                        UnitOfWork& work) mutable {
    Result<Outcome> outcome = Outcome();
    const auto visited = Events::visit(event, [&](const auto& table) {
      outcome = detail::outcome_of([&] { return detail::call_with(function, table, event, work); });
    });
    return visited ? outcome : visited.error();
  });
}

}  // namespace stela
