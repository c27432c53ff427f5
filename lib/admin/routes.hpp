#pragma once

#include <string_view>
#include <variant>

#include "admin/guard.hpp"
#include "admin/message.hpp"
#include "operations/arguments.hpp"

namespace stela::admin {

/// How an operation's reports become a response.
enum class Shape {
  object,      ///< Its one report.
  list,        ///< An array of them.
  prometheus,  ///< The report's `text`.
  health,      ///< The report, with a status that says whether it is `healthy`.
  readiness,   ///< The same by `ready`.
};

/// An operation that a request may run.
struct Task {
  std::string_view operation{};
  Shape shape = Shape::object;
  Arguments arguments{};
  /// It is a probe without the token, and learns only the status.
  bool is_anonymous = false;
};

using Routed = std::variant<Response, Task>;

/// Decides what becomes of a request. It depends on nothing but its arguments, and does no I/O.
Routed route(const Request& request, const Guard& guard);

}  // namespace stela::admin
