#pragma once

#include <span>
#include <string>

#include "outline.hpp"

namespace stela::cli {

/// The page stela(1), in roff. The first outline is the program's.
std::string manual_page(std::span<const Outline> outlines);

}  // namespace stela::cli
