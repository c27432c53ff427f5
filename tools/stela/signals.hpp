#pragma once

#include <chrono>
#include <stop_token>

namespace stela::cli {

/// Routes SIGINT and SIGTERM to a thread of their own. Call it before any other thread starts.
void watch_signals();

/// From now on the first such signal requests a stop, where it would have ended the process.
/// A second signal still ends it, and so does the passing of `grace`, in case its output is
/// blocked.
std::stop_token stop_on_signal(std::chrono::seconds grace = std::chrono::seconds(15));

}  // namespace stela::cli
