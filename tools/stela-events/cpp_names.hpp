#pragma once

#include <string>
#include <string_view>

#include "schema/layout.hpp"

// How a layout's names, types and values are spelled in C++.
namespace stela::generator {

/// With an underscore after a keyword, as flatc does it.
std::string identifier(std::string_view name);
/// Such as "::bank::Deposited".
std::string qualified(std::string_view name);
std::string string_literal(std::string_view bytes);

/// The type of the field's member in `Fields`.
std::string member_type(const schema::Layout& layout, const schema::Field& field);
/// Of a scalar.
std::string default_value(const schema::Layout& layout, const schema::Field& field);

}  // namespace stela::generator
