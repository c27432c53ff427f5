#pragma once

#include <string>
#include <type_traits>

#include "base/errors.hpp"

namespace stela::schema {

/// Ends a recursive walk over bad input. It never leaves this part: `refusing` makes it an error.
struct Refusal {
  std::string reason;
  /// Where in the payload, gathered on the way out.
  std::string path{};
};

template <class... Args>
[[noreturn, gnu::cold]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal{fmt::format(format, std::forward<Args>(args)...)};
}

/// Runs `step`, which works on the field `name`.
template <class Step>
auto within(std::string_view name, Step step) {
  try {
    return step();
  } catch (Refusal& refusal) {
    const bool indexed = refusal.path.empty() || refusal.path.starts_with('[');
    refusal.path = fmt::format("{}{}{}", name, indexed ? "" : ".", refusal.path);
    throw;
  }
}

/// Runs `step`, which works on an element of a vector.
template <class Step>
auto within(std::size_t index, Step step) {
  try {
    return step();
  } catch (const Refusal&) {
    return within(fmt::format("[{}]", index), []() -> std::invoke_result_t<Step> { throw; });
  }
}

template <class Walk>
Result<std::invoke_result_t<Walk>> refusing(ErrorCode code, Walk walk) {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Walk>>) {
      walk();
      return {};
    } else {
      return walk();
    }
  } catch (const Refusal& refusal) {
    const Error error{code, refusal.reason};
    return refusal.path.empty() ? error : located(refusal.path, error);
  }
}

}  // namespace stela::schema
