#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <stela/store/store.hpp>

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

  /// Nothing, if a service that takes commands has the store open.
  Result<std::optional<Store>> open_unless_served(OpenMode mode) const;

  /// Runs an operation, here or in the service that has the store open. With `json` its reports
  /// are printed as they are, and otherwise by `show`.
  Result<void> perform(std::string_view operation, const Arguments& arguments,
                       const std::function<void(const Report&)>& show);
};

/// For a command that no service can run for it: adds `advice` to the error of a locked store.
template <class T>
Result<T> advise_if_locked(Result<T> result, std::string_view advice) {
  if (result || result.error().code != ErrorCode::in_use) return result;
  return make_error(ErrorCode::in_use, "{}; {}", result.error().message, advice);
}

}  // namespace stela::cli
