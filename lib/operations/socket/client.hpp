#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <string_view>

#include <stela/base/progress.hpp>
#include <stela/base/types.hpp>

#include "operations/socket/protocol.hpp"

namespace stela::operator_socket {

struct Caller {
  Visitor<std::string_view> report;
  StageProgress progress{};
  /// Interrupts the operation.
  std::stop_token stop{};
  /// How long the service may stay silent. After progress, for as long as it answers others.
  std::chrono::milliseconds patience;
};

struct Answer {
  /// If not, the operation has not run and never will, and `outcome` says why:
  /// - `not_found`: nobody listens;
  /// - `busy`: the service is closing, or has too many clients;
  /// - `timed_out`: it is silent;
  /// - another code: it refuses the user or the request.
  bool started = false;
  /// `outcome_unknown` if the service ended or fell silent midway.
  Result<void> outcome{};
};

/// Has an operation run by the service that has the store in `folder` open.
Answer ask(const std::string& folder, const Request& request, const Caller& caller);

}  // namespace stela::operator_socket
