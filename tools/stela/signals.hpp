#pragma once

#include <stop_token>

namespace stela::cli {

/// Routes SIGINT and SIGTERM to a thread of their own. Call it before any other thread starts.
void watch_signals();

/// From now on the first such signal requests a stop, where it would have ended the process. A
/// second one still ends it.
std::stop_token stop_on_signal();

}  // namespace stela::cli
