#pragma once

#include <string>
#include <string_view>

#include <stela/base/result.hpp>

#include "schema/layout.hpp"

// FlatBuffers' binary schemas (.bfbs), which is how layouts are stored and compiled in.
namespace stela::schema {

inline constexpr std::size_t max_schema_bytes = 4 << 20;
inline constexpr std::size_t max_records = 2048;

/// The layout of the table `root`, by default the schema's root type. The bytes are not trusted:
/// every index, size and name in the result has been checked.
Result<Layout> decode_schema(std::string_view bytes, std::string_view root = {});

/// A binary schema with nothing but the layout in it.
std::string encode_schema(const Layout& layout);

}  // namespace stela::schema
