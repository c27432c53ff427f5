#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/result.hpp>

#include "operations/import/csv_reader.hpp"
#include "operations/import/input.hpp"
#include "operations/import/options.hpp"

namespace stela {

struct CsvHeader {
  /// Finds the first row that names all of `fields`, in any letter case and with a comma, semicolon
  /// or tab between them. What lies above it is a title.
  static Result<CsvHeader> find(const Input& input, const ImportFields& fields);

  /// The column of a field that was asked for; nothing if the field is unset.
  std::optional<std::size_t> column_of(const std::string& field) const;

  CsvDialect dialect{};
  /// Trimmed, and spelled as in `fields` for those columns. A column may have no name.
  std::vector<std::string> names{};
  /// The offset of the first row below.
  std::size_t end = 0;
};

/// `name` in one letter case, for comparing.
std::wstring folded(const std::string& name);

}  // namespace stela
