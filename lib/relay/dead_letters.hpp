#pragma once

#include <stela/relay/dead_letters.hpp>

namespace stela {

/// Calls each callback of `on_dead_letter`.
void announce_dead_letter(const Store& store, const DeadLetter& dead);

}  // namespace stela
