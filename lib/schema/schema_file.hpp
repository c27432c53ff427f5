#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/result.hpp>

#include "schema/binary_schema.hpp"

namespace stela::schema {

/// A table with the attributes `stored_as` and `version`.
struct DeclaredEvent {
  std::string type;
  std::uint32_t version = 0;
  std::string table;
  /// It comes from a file that this one includes.
  bool included = false;
  /// That of the file that declares it.
  std::string file_identifier{};
};

/// A .fbs file, with all that it includes.
struct SchemaFile {
  /// Includes are looked for beside the including file, then in `include_folders`.
  static Result<SchemaFile> read(const std::string& path,
                                 const std::vector<std::string>& include_folders = {});

  Result<Layout> layout_of(std::string_view table) const;

  std::string path{};
  /// Empty if it has none.
  std::string root_type{};
  std::vector<DeclaredEvent> events{};
  /// Of its tables, structs, enums and unions, with their namespaces.
  std::vector<std::string> names{};
  std::string binary{};
};

}  // namespace stela::schema
