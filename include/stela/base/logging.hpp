#pragma once

#include <memory>

namespace spdlog {
class logger;
}  // namespace spdlog

namespace stela {

/// Sends the log of every store in the process to `logger`, such as `spdlog::default_logger()`.
/// With null, as at first, it goes to the registered logger named "stela", and if there is none,
/// nowhere. Thread-safe.
void set_logger(std::shared_ptr<spdlog::logger> logger);

}  // namespace stela
