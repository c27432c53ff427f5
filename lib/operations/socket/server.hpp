#pragma once

#include <cstddef>

#include <stela/store/store.hpp>

namespace stela::operator_socket {

/// More are turned away, and try again.
inline constexpr std::size_t max_clients = 32;

/// Runs operations for the clients of a socket in the store's folder, until the store closes. It
/// does nothing for a store that is read-only or wants none, and only logs a failure.
void serve(const Store& store);

}  // namespace stela::operator_socket
