#pragma once

#include <string_view>

namespace stela {

enum class LogLevel { info, warning, error };

/// Writes to the host's logger, if it has given one: see `set_logger`.
void log(LogLevel level, std::string_view message);

}  // namespace stela
