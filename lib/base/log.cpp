#include "base/log.hpp"

#include <mutex>

#include <spdlog/spdlog.h>

#include <stela/base/logging.hpp>

namespace stela {
namespace {

struct Choice {
  std::mutex mutex;
  std::shared_ptr<spdlog::logger> logger;
};

/// Never destroyed, since stores still log while they close at exit.
Choice& choice() {
  static auto* const only = new Choice;
  return *only;
}

std::shared_ptr<spdlog::logger> current_logger() {
  const std::lock_guard lock(choice().mutex);
  return choice().logger ? choice().logger : spdlog::get("stela");
}

}  // namespace

void set_logger(std::shared_ptr<spdlog::logger> logger) {
  const std::lock_guard lock(choice().mutex);
  std::swap(choice().logger, logger);
}

void log(LogLevel level, std::string_view message) {
  const auto logger = current_logger();
  if (!logger) return;
  switch (level) {
    case LogLevel::info: return logger->info(message);
    case LogLevel::warning: return logger->warn(message);
    case LogLevel::error: return logger->error(message);
  }
}

}  // namespace stela
