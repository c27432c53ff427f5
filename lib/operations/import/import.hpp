#pragma once

#include <string>
#include <vector>

#include <stela/base/progress.hpp>
#include <stela/base/result.hpp>
#include <stela/store/store.hpp>

#include "operations/import/carried_schemas.hpp"
#include "operations/import/identities.hpp"
#include "operations/import/input.hpp"
#include "operations/import/options.hpp"
#include "operations/import/summary.hpp"
#include "operations/import/target.hpp"
#include "operations/import/time_reader.hpp"

namespace stela {

/// A file whose records are all good. It is checked before a store is opened, so that bad input
/// neither creates a store nor holds its lock.
class Import {
 public:
  /// `path` is "-" for standard input. A bad record is named by file, line and cause.
  static Result<Import> check(const std::string& path, ImportOptions options,
                              const StageProgress& progress = {});

  /// Checks the records' identities against the store, adds their schemas, then commits those that
  /// are new, durably and in the file's order. If it fails or is stopped midway, the error says how
  /// many were stored.
  Result<ImportSummary> commit_to(const Store& store, const StageProgress& progress = {}) &&;
  /// The same, but `store` is only read, and `writer` stores in it.
  Result<ImportSummary> commit_through(const Store& store, ImportTarget& writer,
                                       const StageProgress& progress) &&;

 private:
  Import(Input input, ImportOptions options, TimeReader times);

  /// Reads the input through, and calls `visit(record, index)` on each record not yet skipped.
  template <class Visit>
  Result<void> for_each_record(std::string_view stage, const StageProgress& progress, Visit visit);
  Result<void> complete(Record& record);

  Result<void> check_records(const StageProgress& progress);
  Result<void> skip_stored(const Store& store, const StageProgress& progress);

  Input input_;
  ImportOptions options_;
  TimeReader times_;
  IdOrigin id_origin_;
  /// By the record's index.
  std::vector<bool> skipped_;
  CarriedSchemas schemas_;
  ImportSummary summary_;
};

}  // namespace stela
