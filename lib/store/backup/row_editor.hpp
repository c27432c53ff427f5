#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <stela/store/store.hpp>

#include "store/read/all_rows.hpp"

namespace stela::backup {

/// Changes the rows of a draft of a store, which nothing else uses. It makes no commits, so it
/// leaves no write notes.
class RowEditor {
 public:
  using Visit = NamedRowVisitor;

  explicit RowEditor(Store store) : store_(std::move(store)) {}

  const Store& store() const { return store_; }

  /// Every tenant's rows, as they were at the call.
  Result<void> scan(std::string_view table, const Visit& visit) const;

  Result<void> put(const RowName& name, std::string_view row) const { return set(name, row); }
  Result<void> erase(const RowName& name) const { return set(name, std::nullopt); }
  /// Those whose names start with `prefix`.
  Result<void> erase_tables(std::string_view prefix) const;

  /// Makes the changes durable, and leaves nothing of the old rows in the table files.
  Result<void> finish() const;

 private:
  Result<void> set(const RowName& name, std::optional<std::string_view> row) const;

  Store store_;
};

}  // namespace stela::backup
