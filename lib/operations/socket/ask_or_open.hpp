#pragma once

#include <optional>

#include <stela/store/store.hpp>

#include "operations/socket/client.hpp"

namespace stela::operator_socket {

/// Has the service run `request` and returns nothing, or else opens the store. Either may come and
/// go meanwhile, so both are tried in turn, but never after the service has started the request.
Result<std::optional<Store>> ask_or_open(const std::string& folder,
                                         std::chrono::milliseconds lock_timeout, OpenMode mode,
                                         const Request& request, const Caller& caller);

}  // namespace stela::operator_socket
