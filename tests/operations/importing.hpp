#pragma once

#include <string>
#include <vector>

#include "base/errors.hpp"
#include "operations/import/import.hpp"
#include "support/stores.hpp"

namespace stela::testing {

inline ImportOptions by_fields(std::string time = "", std::string id = "") {
  return {
      .fields = {.stream = "case", .type = "step", .time = std::move(time), .id = std::move(id)}};
}

/// A store, and a folder for the files that go into it.
struct Importing {
  Result<ImportSummary> import(std::string_view name, std::string_view text,
                               const ImportOptions& options = by_fields(),
                               const StageProgress& progress = {}) const {
    write_file(files / name, text);
    return STELA_TRY(Import::check(files / name, options)).commit_to(store, progress);
  }

  TempFolder files;
  TempFolder folder;
  Store store = open_store(folder, {.memory_budget = small_budget});
};

}  // namespace stela::testing
