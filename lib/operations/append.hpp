#pragma once

#include <string>
#include <vector>

#include <stela/result.hpp>

#include "cloudevents/event_reader.hpp"

namespace stela {

/// Completes an event that an operator typed with `attributes`, each "NAME=VALUE", and checks it.
/// Unlike the store, it insists that a payload which claims to be JSON is.
Result<IncomingEvent> prepare_append(IncomingEvent incoming,
                                     const std::vector<std::string>& attributes, bool has_data);

}  // namespace stela
