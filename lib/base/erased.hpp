#pragma once

#include <stela/base/event.hpp>

namespace stela {

/// What stays of `event` when it is erased.
Event erased_form(const EventView& event);

/// Whether erasing would take anything from it.
inline bool is_erasable(const EventView& event) {
  return event.type != erased_type && event.type != erasure_type;
}

}  // namespace stela
