#pragma once

#include <source_location>
#include <stdexcept>
#include <string>

/// Ends the program if a snippet did not do what its page says.
inline void require(bool holds, std::source_location at = std::source_location::current()) {
  if (!holds) throw std::logic_error(at.file_name() + (':' + std::to_string(at.line())));
}
