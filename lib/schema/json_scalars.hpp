#pragma once

#include <string>
#include <string_view>

#include <simdjson.h>

#include "schema/layout.hpp"

// JSON values as a layout's scalars and strings. One that does not fit is a `Refusal`.
namespace stela::schema {

using JsonValue = simdjson::dom::element;

Bits scalar_from(const Layout& layout, const Type& type, JsonValue value);

std::string string_from(JsonValue value);

[[noreturn]] void refuse_value(std::string_view expected, JsonValue found);

/// Valid `json`, with ".0" after each integer beyond 64 bits, which the parser would refuse.
std::string with_large_integers_as_reals(std::string_view json);

}  // namespace stela::schema
