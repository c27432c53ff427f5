#include "base/log.hpp"

#include <spdlog/spdlog.h>

namespace stela {

void log(LogLevel level, std::string_view message) {
  const auto logger = spdlog::get("stela");
  if (!logger) return;
  switch (level) {
    case LogLevel::info: return logger->info(message);
    case LogLevel::warning: return logger->warn(message);
    case LogLevel::error: return logger->error(message);
  }
}

}  // namespace stela
