#pragma once

#include <string>

#include "schema/layout.hpp"

namespace stela::schema {

/// The text of a .fbs file that has this layout.
std::string to_fbs(const Layout& layout);

}  // namespace stela::schema
