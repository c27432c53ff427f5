#pragma once

#include <string>
#include <vector>

namespace stela::cli {

/// What may follow the program, a group or a command.
struct Outline {
  struct Word {
    std::string name;
    std::string help;
    /// Such as "TIME", if an option takes a value.
    std::string value{};
    /// Such as "-f", if an option has one.
    std::string short_name{};
    bool is_required = false;
  };

  /// Such as "stela outbox skip".
  std::string path;
  std::string summary;
  /// What its help prints below the options.
  std::string examples;
  std::vector<Word> commands{};
  std::vector<Word> arguments{};
  std::vector<Word> options{};
};

}  // namespace stela::cli
