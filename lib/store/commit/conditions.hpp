#pragma once

#include <stela/store/commit.hpp>

#include "store/commit/batch_builder.hpp"
#include "store/read/view.hpp"

namespace stela {

/// Checks a commit's conditions on rows and queries, against the database and the batch.
class Conditions {
 public:
  Conditions(const View& view, BatchBuilder& batch)
      : database_(view.database), identity_(view.identity), batch_(batch) {}

  /// If so, the batch must be written before `check`, which can find only single rows in it.
  /// `written` is the last position in the database.
  bool need_batch_written(const Commit& commit, Position written) const;

  Result<void> check(const Commit& commit);

 private:
  Result<void> check(const PendingEntry& condition);
  Result<void> check_row(const PendingEntry& condition);
  Result<void> check_rows(const PendingEntry& condition) const;
  Result<void> check_no_match(const PendingEntry& condition) const;
  /// No event that the selection's query matches lies past this.
  Position last_possible_match(const ReadAll& selection) const;

  const Database& database_;
  const Identity& identity_;
  BatchBuilder& batch_;
};

}  // namespace stela
