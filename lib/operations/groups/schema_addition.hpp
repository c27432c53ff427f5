#pragma once

#include <span>

#include "operations/operation.hpp"
#include "schema/registry.hpp"

namespace stela {

/// The arguments of `add_schemas`. They hold no path, since the files may be out of its reach.
Arguments arguments_of(std::span<const schema::Registration> registrations);

/// The operation "schema/add".
Result<void> add_schemas(const Call& call);

}  // namespace stela
