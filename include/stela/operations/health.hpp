#pragma once

#include <chrono>
#include <string>
#include <vector>

#include <stela/store/store.hpp>

namespace stela {

struct Health {
  /// The store is open and, unless it is read-only, takes appends. A broker's outage leaves this
  /// true, since the events wait in the store.
  bool ready = false;
  /// It is ready, and nothing needs an operator.
  bool healthy = false;
  /// What is wrong, in plain words, with what keeps it from being ready first.
  std::vector<std::string> problems{};
};

/// Cheap enough for every second. It answers within `patience`, whatever the disk and the
/// transports do. Thread-safe. A tenant's handle is not told what the problems are.
Health health(const Store& store,
              std::chrono::milliseconds patience = std::chrono::milliseconds(500));

}  // namespace stela
