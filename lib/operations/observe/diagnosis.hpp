#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "operations/observe/status.hpp"

namespace stela {

enum class Severity {
  error,    ///< Events are not stored or do not arrive.
  warning,  ///< It may pass by itself, or be meant.
};

struct Problem {
  Severity severity;
  /// For programs, such as "outage". docs/cli.md lists them.
  std::string_view kind;
  /// What is wrong and what to do, in plain words.
  std::string text;
  /// The command to run next, quoted for a shell. Empty if none helps.
  std::string run{};
};

/// What is wrong with a store, errors first.
std::vector<Problem> diagnose(const StoreStatus& status);

/// For a store that is too damaged to have a status.
Problem diagnose_damage(const std::string& folder, const Error& damage);

}  // namespace stela
