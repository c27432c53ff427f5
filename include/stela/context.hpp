#pragma once

#include <array>
#include <string>
#include <string_view>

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

}  // namespace stela
