#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include <stela/store.hpp>

#include "console.hpp"
#include "operations/arguments.hpp"
#include "operations/report.hpp"

namespace stela::cli {

/// What every command has: a store to open, and a way to answer.
struct Invocation {
  std::string store_path{};
  std::chrono::milliseconds lock_timeout{10'000};
  bool json = false;
  Output out{};

  Result<Store> open(OpenMode mode) const {
    return Store::open(store_path, {.mode = mode, .lock_timeout = lock_timeout});
  }

  /// Runs an operation, here or in the service that has the store open. With `json` its reports
  /// are printed as they are, and otherwise by `show`.
  Result<void> perform(std::string_view operation, const Arguments& arguments,
                       const std::function<void(const Report&)>& show);
};

}  // namespace stela::cli
