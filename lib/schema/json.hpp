#pragma once

#include <string>
#include <string_view>

#include <stela/base/result.hpp>

#include "schema/layout.hpp"

// FlatBuffers payloads as JSON and back. docs/schemas.md gives the mapping.
namespace stela::schema {

/// Parts of a payload can be shared, so a small one can stand for any amount of JSON.
inline constexpr std::size_t max_json_bytes = 64 << 20;

/// Appends one JSON object. If `payload` does not fit the layout it appends nothing, and fails with
/// `unreadable`.
Result<void> to_json(const Layout& layout, std::string_view payload, std::string& out);

/// Fails with `unreadable` if a typed read would refuse `payload`, which `to_json` may still show.
Result<void> verify(const Layout& layout, std::string_view payload);

/// Takes what `to_json` writes. Anything that the layout has no place for is `bad_input`.
Result<std::string> from_json(const Layout& layout, std::string_view json);

}  // namespace stela::schema
