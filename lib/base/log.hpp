#pragma once

#include <string_view>

namespace stela {

enum class LogLevel { info, warning, error };

/// Writes to the spdlog logger named "stela". If the host has registered none, nothing is written.
void log(LogLevel level, std::string_view message);

}  // namespace stela
