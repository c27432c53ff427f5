#pragma once

#include <string>

#include "schema/json.hpp"
#include "schema/schema_file.hpp"
#include "support/stores.hpp"

namespace stela::testing {

using Catch::Contains;

inline schema::SchemaFile file_with(const std::string& text) {
  const TempFolder folder;
  write_file(folder / "test.fbs", text);
  return schema::SchemaFile::read(folder / "test.fbs").value();
}

/// The root type is `T`, unless the text names another.
inline std::string rooted(const std::string& text) {
  return text.find("root_type") == std::string::npos ? text + " root_type T;" : text;
}

inline schema::Layout layout_of(const std::string& text) {
  return file_with(rooted(text)).layout_of("").value();
}

inline Result<std::string> json_of(const schema::Layout& layout, std::string_view payload) {
  std::string json;
  if (auto rendered = schema::to_json(layout, payload, json); !rendered) return rendered.error();
  return json;
}

}  // namespace stela::testing
