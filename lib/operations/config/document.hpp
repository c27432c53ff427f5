#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <stela/base/result.hpp>

namespace stela::config {

/// A TOML value, apart from the library that parsed it.
struct Node {
  enum class Kind { table, array, value };

  Kind kind = Kind::table;
  /// Its key, in a table.
  std::string key{};
  std::uint32_t line = 0;
  /// A string's content. Numbers and times are spelled as an operator would type them.
  std::string text{};
  /// In the order of the file.
  std::vector<Node> children{};
};

/// A syntax error is `bad_input`, and starts with "FILE:LINE".
Result<Node> read_document(const std::string& path);

}  // namespace stela::config
