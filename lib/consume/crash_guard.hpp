#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <stela/store/store.hpp>

namespace stela::consume {

/// Counts the deaths of the process against the event that a handler was working on.
///
/// That takes two writes for each call, so it is done only for a while after a run that did not
/// end by a stop, and for events that have failed before.
class CrashGuard {
 public:
  CrashGuard(Store store, std::string_view name);

  Result<void> start();
  /// Thread-safe.
  Result<void> stopped() const;

  bool is_wary() const { return wary_calls_ > 0 || !deaths_.empty(); }

  /// How often the process has died between `enter` and `leave` for this event.
  std::uint32_t deaths(const std::string& identity) const;
  Result<void> enter(const std::string& identity);
  Result<void> leave(const std::string& identity);

 private:
  Store store_;
  std::string prefix_;
  std::uint64_t wary_calls_ = 0;
  std::map<std::string, std::uint32_t, std::less<>> deaths_;
};

}  // namespace stela::consume
