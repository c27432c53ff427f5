#pragma once

#include <string>

#include <stela/base/result.hpp>

#include "schema/schema_file.hpp"

namespace stela::generator {

/// The C++ header that makes the file's events known to <stela/typed.hpp>.
Result<std::string> header_for(const schema::SchemaFile& file);

}  // namespace stela::generator
