#pragma once

#include <functional>
#include <string_view>

#include <stela/store/store.hpp>

#include "store/format/keys.hpp"

// Scans that are not bound to one table of one tenant. An error of the visitor ends them.
namespace stela {

using NamedRowVisitor = std::function<Result<void>(const RowName& name, std::string_view value)>;

/// Visits every tenant's rows of each table whose name starts with `prefix`.
Result<void> for_each_row_of_tables(const Store& store, std::string_view prefix,
                                    const NamedRowVisitor& visit);

/// Visits one tenant's rows of every table.
Result<void> for_each_row_of_tenant(const Store& store, std::string_view tenant,
                                    const NamedRowVisitor& visit);

}  // namespace stela
