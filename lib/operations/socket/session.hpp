#pragma once

#include <stela/store/store.hpp>

#include "operations/socket/link.hpp"

namespace stela::operator_socket {

/// Takes a client's request, runs it and replies. It ends early once `link` is hung up.
void attend(const Store& store, Link& link);

}  // namespace stela::operator_socket
