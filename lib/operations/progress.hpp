#pragma once

#include <functional>
#include <string_view>

namespace stela {

/// Hears now and then how far a stage of long work has come, from 0 to 1. It returns false to stop
/// the work at the next safe point.
using Progress = std::function<bool(std::string_view stage, double fraction)>;

}  // namespace stela
