#include "operations/restore/removals.hpp"

#include <ranges>

#include <stela/store/audit.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/time_text.hpp"
#include "removal/erase.hpp"
#include "store/backup/cut.hpp"
#include "store/removal/rewrite.hpp"

namespace stela::rewind {
namespace {

/// The entries of `delete` and `truncate` after some time.
struct LaterRemovals {
  AuditEntry first;
  std::uint64_t count = 0;

  static Result<LaterRemovals> of(const Store& store, Time time) {
    LaterRemovals later;
    STELA_TRY(read_audit(store, [&](const AuditEntry& entry) {
      if (entry.time <= time) return false;
      if (entry.action == "delete" || entry.action == "truncate") later = {entry, later.count + 1};
      return true;
    }));
    return later;
  }

  std::string text() const {
    return fmt::format("the {} at {} ({}){}", first.action, TimeText(first.time).view(),
                       first.target, count == 1 ? "" : fmt::format(" and {} more", count - 1));
  }
};

std::string backup_before(const backup::Shelf& shelf, Time time) {
  for (const backup::Catalog& catalog : std::views::reverse(shelf.catalogs())) {
    const BackupInfo& info = catalog.info;
    if (!info.damage.empty() || info.taken >= time) continue;
    return fmt::format("backup {} is from before that: it was taken at {}, and ends at position {}",
                       info.number, TimeText(info.taken).view(), info.position);
  }
  return "no backup here is from before that";
}

}  // namespace

Result<void> check_removals_after(const Store& whole, Position last, const RestoreOptions& options,
                                  const backup::Shelf& shelf, std::uint64_t backup, Notes& notes) {
  const std::uint64_t removed = STELA_TRY(count_removed(whole));
  if (removed == 0) return {};
  const Time time = options.until_commit_time ? *options.until_commit_time
                                              : STELA_TRY(backup::commit_time_at(whole, last));
  const LaterRemovals later = STELA_TRY(LaterRemovals::of(whole, time));
  if (later.count > 0 && !options.backup) {
    return make_error(ErrorCode::bad_input,
                      "backup {0} cannot undo {1}, which came after that point; {2}; to restore "
                      "without the removed events, ask for backup {0} by its number",
                      backup, later.text(), backup_before(shelf, later.first.time));
  }
  if (later.count > 0) notes.push_back(fmt::format("This does not undo {}.", later.text()));
  notes.push_back(fmt::format(
      "The events that had been removed when the backup was taken stay removed, even those that "
      "were still there at that point: {}.",
      removed));
  return {};
}

void note_projections(const Erased& erased, Notes& notes) {
  for (const std::string& name : erased.emptied) {
    notes.push_back(fmt::format(
        "The projection {} held erased data, and is empty until it next starts.", excerpt(name)));
  }
  for (const std::string& name : erased.not_rebuilt) {
    notes.push_back(
        fmt::format("The projection {} may still hold erased data: a rebuild would lose the events "
                    "that retention has removed. Rebuild or mend it yourself.",
                    excerpt(name)));
  }
}

Result<void> note_freed_ids(std::string_view exported, Position last, Notes& notes) {
  for (const removal::Request& request : STELA_TRY(removal::requests_in(exported))) {
    // A follower hears of its sender's erasures again.
    if (request.through <= last || !request.versions.empty()) continue;
    notes.push_back(
        fmt::format("The erasure of {} reached position {}. The ids of what it erased after {} are "
                    "free again, so an import could bring that back: repeat the erasure after one.",
                    removal::describe(request), request.through, last));
  }
  return {};
}

}  // namespace stela::rewind
