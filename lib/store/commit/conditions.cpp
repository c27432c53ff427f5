#include "store/commit/conditions.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "store/read/outbox_reads.hpp"
#include "store/read/row_reads.hpp"

namespace stela {

using Kind = PendingEntry::Kind;

bool Conditions::need_batch_written(const Commit& commit, Position written) const {
  bool needed = false;
  if (batch_.empty()) return false;
  CommitCodec::for_each_condition(commit, [&](const PendingEntry& condition) {
    if (condition.kind >= Kind::no_match_in_tenant) {
      const ReadAll selection = CommitCodec::decode_query(condition);
      needed = last_possible_match(selection) >= std::max(*selection.from, written + 1);
    } else if (condition.kind >= Kind::rows_are) {
      needed = batch_.has_row_in(row_key(condition.table, condition.tenant, condition.key));
    }
    return !needed;
  });
  return needed;
}

Result<void> Conditions::check(const Commit& commit) {
  Result<void> held;
  CommitCodec::for_each_condition(commit, [&](const PendingEntry& condition) {
    held = check(condition);
    return held.has_value();
  });
  return held;
}

Result<void> Conditions::check(const PendingEntry& condition) {
  if (condition.kind >= Kind::no_match_in_tenant) return check_no_match(condition);
  return condition.kind >= Kind::rows_are ? check_rows(condition) : check_row(condition);
}

Result<void> Conditions::check_row(const PendingEntry& condition) {
  const std::string key = row_key(condition.table, condition.tenant, condition.key);
  std::optional<std::string> value;
  if (const PendingEntry* write = batch_.row(key); write == nullptr) {
    value = STELA_TRY(database_.get(Family::tables, key));
  } else if (write->kind == Kind::put) {
    value = write->value;
  }
  if (condition.kind == Kind::row_is ? value == condition.value : !value) return {};
  return make_error(ErrorCode::conflict, "the row {} of the table {} has changed",
                    excerpt(condition.key), excerpt(condition.table));
}

Result<void> Conditions::check_rows(const PendingEntry& condition) const {
  ByteReader expected(condition.value);
  const KeyRange range{.prefix = condition.key, .from = expected.text()};
  bool same = true;
  RowScan rows(database_, condition.table, condition.tenant, range);
  STELA_TRY(rows.visit_all([&](std::string_view key, std::string_view value) {
    if (expected.at_end()) {
      same = condition.kind == Kind::rows_start_with;
      return false;
    }
    same = expected.text() == key && expected.text() == value;
    return same;
  }));
  if (same && expected.at_end()) return {};
  return make_error(ErrorCode::conflict, "the rows of the table {} that start with {} have changed",
                    excerpt(condition.table), excerpt(range.prefix));
}

Result<void> Conditions::check_no_match(const PendingEntry& condition) const {
  const ReadAll selection = CommitCodec::decode_query(condition);
  const View view{database_, identity_, last_possible_match(selection)};
  Result<void> held;
  STELA_TRY(read_outbox(view, selection, [&](const EventView& event) {
    held =
        make_error(ErrorCode::conflict, "the {} at position {} matches the query, and lies past {}",
                   event.type, event.position, *selection.from - 1);
  }));
  return held;
}

Position Conditions::last_possible_match(const ReadAll& selection) const {
  const Position head = batch_.head().position;
  Position last = selection.query.items.empty() ? head : 0;
  for (const QueryItem& item : selection.query.items) {
    Position bound = head;
    for (const std::string& tag : item.tags) {
      bound = std::min(bound, batch_.recent_tags().bound(tag_prefix(tag)));
    }
    last = std::max(last, bound);
  }
  return last;
}

}  // namespace stela
