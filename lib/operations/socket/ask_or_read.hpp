#pragma once

#include <functional>

#include <stela/store/store.hpp>

#include "operations/socket/client.hpp"

namespace stela::operator_socket {

/// Runs an operation that only reads, from outside the service: on the store that `open` gives,
/// unless it is one to ask the service for, and that answers.
Result<void> ask_or_read(const std::string& folder, const Request& request,
                         const std::function<Result<Store>()>& open,
                         Visitor<std::string_view> report, const StageProgress& progress = {});

}  // namespace stela::operator_socket
