#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace stela {

/// On whose behalf events were appended, and as part of what. Empty fields are unset.
template <class Text>
struct BasicContext {
  /// Each tenant has its own streams and ids. The default tenant is empty.
  Text tenant{};
  Text principal{};
  Text correlation_id{};
  Text causation_id{};
  Text locale{};
  /// W3C trace context and baggage.
  Text traceparent{};
  Text tracestate{};
  Text baggage{};

  friend bool operator==(const BasicContext&, const BasicContext&) = default;

  struct Field {
    /// The CloudEvents extension that carries the field.
    std::string_view name;
    Text BasicContext::* member;
  };

  /// Every field. The order is part of the storage format.
  static constexpr std::array<Field, 8> fields{{
      {"tenant", &BasicContext::tenant},
      {"principal", &BasicContext::principal},
      {"correlationid", &BasicContext::correlation_id},
      {"causationid", &BasicContext::causation_id},
      {"locale", &BasicContext::locale},
      {"traceparent", &BasicContext::traceparent},
      {"tracestate", &BasicContext::tracestate},
      {"baggage", &BasicContext::baggage},
  }};
};

using Context = BasicContext<std::string>;
using ContextView = BasicContext<std::string_view>;

struct EventView;

/// The context of this thread's innermost `ContextScope`. Without one, it is empty.
const Context& current_context();

/// While it lives, this thread's events are stamped with its context, and calls that name no tenant
/// see only its tenant, if it has one. It belongs on the stack, and must not span a `co_await`.
class [[nodiscard]] ContextScope {
 public:
  /// Fields left empty keep their values from the enclosing scope.
  explicit ContextScope(Context context);
  /// Takes nothing from the enclosing scope.
  static ContextScope exactly(Context context) { return {std::move(context), nullptr}; }
  /// What handlers run in: the context of `event`, which must outlive the scope, with its id as the
  /// causation id, and as the correlation id too if it has none.
  static ContextScope caused_by(const EventView& event) { return {std::nullopt, &event}; }
  static ContextScope caused_by(const EventView&&) = delete;

  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  friend class Scopes;
  ContextScope(std::optional<Context> context, const EventView* cause);

  /// With a cause, it is worked out when first needed.
  mutable std::optional<Context> context_;
  const EventView* cause_;
  const ContextScope* outer_;
};

}  // namespace stela
