#pragma once

#include <stela/store/store.hpp>

#include "admin/routes.hpp"

namespace stela::admin {

/// Runs the task's operation, on `store` or in the service that has it open. Thread-safe.
Response answer(const Store& store, const Task& task);

}  // namespace stela::admin
