#pragma once

#include <optional>
#include <string>
#include <vector>

#include <stela/consume/projection.hpp>

#include "consume/projection/records.hpp"
#include "domain/row_cache.hpp"
#include "store/commit/commit_hook.hpp"

namespace stela::consume {

/// Folds events into one build's rows, which it alone writes and so may cache. It takes them from
/// the store with `advance`, or as a hook from each commit. One thread at a time may use it.
class Build final : public CommitHook, private Rows {
 public:
  Build(const Store& store, BuildId id, const BuildRecord& record, ProjectionDefinition definition,
        Upcasters upcasters);

  BuildId id() const { return id_; }
  Position position() const { return record_.position; }
  bool has_changed_rows() const { return rows_.changed_rows() > 0; }
  bool is_saved() const { return saved_; }
  bool is_full() const;

  /// Takes some more events, about until `most_changes` rows are unsaved, and says whether it has
  /// caught up. It stops between commits, unless one fills its memory or it fails. Now and then it
  /// calls `proceed`, which may do other work, and stops if that returns false.
  Result<bool> advance(std::size_t most_changes, Visitor<> proceed);

  /// Stores the rows and the checkpoint in one commit.
  Result<void> save();
  /// For a build that nobody reads yet, whose rows could hold up other commits for long.
  Result<void> save_in_pieces();
  /// For the next save.
  void note_error(const Error& error);

  Result<void> apply(const EventView& event) override;
  void keep() override { rows_.keep(); }
  void revert() override { rows_.revert(); }
  void write_rows(Commit& rows, Position last) override;
  void rows_written() override;

 private:
  Result<void> read(Position last, Visitor<> wants_more);
  Result<void> apply_selected(const EventView& event);
  Result<void> apply_current(const EventView& event);
  TableName name_of(std::string_view table);
  void set(std::string_view table, std::string_view key, std::optional<std::string_view> value);

  Result<std::optional<std::string>> get(std::string_view table, std::string_view key) override;
  Result<void> scan(std::string_view table, KeyRange range, RowVisitor visit) override;
  void put(std::string_view table, std::string_view key, std::string_view value) override;
  void erase(std::string_view table, std::string_view key) override;
  void rewrite(std::string_view table, std::string_view key, Change change) override;
  void fail(Error error) override;

  Store store_;
  BuildId id_;
  BuildRecord record_;
  bool saved_ = true;
  ProjectionDefinition definition_;
  Upcasters upcasters_;
  /// With the stored types from which the definition's can come.
  ReadAll selection_;
  domain::RowCache rows_;

  // Of the event that is being applied.
  std::string_view tenant_;
  std::optional<Error> failure_;

  std::string table_;
  std::size_t table_prefix_bytes_;
};

}  // namespace stela::consume
