#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/result.hpp>

namespace stela::cli {

/// What may follow the program, a group or a command.
struct Outline {
  struct Word {
    std::string name;
    std::string help;
    bool takes_value = false;
  };

  /// Such as "stela outbox skip".
  std::string path;
  std::vector<Word> commands{};
  std::vector<Word> options{};
};

/// It completes commands and options, and paths everywhere else.
Result<std::string> completion_script(std::string_view shell, std::span<const Outline> outlines);

}  // namespace stela::cli
