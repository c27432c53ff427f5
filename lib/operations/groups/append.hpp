#pragma once

#include "cloudevents/event_reader.hpp"
#include "operations/operation.hpp"

namespace stela {

/// The event that an operator typed, checked as far as can be without a store. Unlike the store, it
/// insists that a payload which claims to be JSON is.
Result<IncomingEvent> event_in(const Arguments& arguments);

/// The operation "append".
Result<void> append_event(const Call& call);

}  // namespace stela
