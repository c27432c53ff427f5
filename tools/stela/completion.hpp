#pragma once

#include <span>
#include <string>
#include <string_view>

#include <stela/base/result.hpp>

#include "outline.hpp"

namespace stela::cli {

/// It completes commands and options, and paths everywhere else.
Result<std::string> completion_script(std::string_view shell, std::span<const Outline> outlines);

}  // namespace stela::cli
