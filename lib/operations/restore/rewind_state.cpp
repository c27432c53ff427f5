#include "base/errors.hpp"
#include "base/text.hpp"
#include "consume/projection/records.hpp"
#include "domain/command_run.hpp"
#include "domain/snapshots.hpp"
#include "operations/restore/rewind.hpp"
#include "removal/requests.hpp"
#include "removal/rows.hpp"
#include "store/commit/commit_codec.hpp"
#include "store/removal/rewrite.hpp"
#include "store/tables.hpp"

namespace stela::rewind {
namespace {

/// Erases a build that has seen later events, and says whether it did.
Result<bool> drop_if_ahead(const RowEditor& rows, consume::BuildId& id) {
  const auto build = STELA_TRY(consume::read_build(rows.store(), id));
  if (!build || build->position <= rows.store().position()) return false;
  STELA_TRY(consume::erase_build(rows.store(), std::exchange(id, 0), [] {}));
  return true;
}

/// Whether the stream went on after what `store` has of it. The notice of an erasure does not
/// count.
Result<bool> went_on(const Store& store, const Store& before, const RowName& stream) {
  const Version kept = STELA_TRY(store.version(stream.key, stream.tenant));
  bool has_later = false;
  STELA_TRY(before.read(
      stream.key, {.from = kept + 1, .tenant = std::string(stream.tenant), .skip_removed = true},
      [&](const EventView& event) {
        has_later = event.type != erasure_type;
        return !has_later;
      }));
  return has_later;
}

}  // namespace

Result<void> aggregates(const RowEditor& rows) {
  const Store& store = rows.store();
  STELA_TRY(rows.scan(
      domain::Snapshots::table, [&](const RowName& name, std::string_view row) -> Result<void> {
        const Version head =
            STELA_TRY(store.version(name.key.substr(0, name.key.find('\0')), name.tenant));
        return domain::Snapshots::version_of(row) > head ? rows.erase(name) : Result<void>();
      }));
  return rows.scan(domain::CommandRun::table,
                   [&](const RowName& name, std::string_view row) -> Result<void> {
                     domain::CommandRecord command;
                     if (!detail::decode_plain(row, command))
                       return detail::unreadable_row(name.table, name.key);
                     const bool is_undone =
                         command.position > store.position() ||
                         command.version > STELA_TRY(store.version(command.stream, name.tenant));
                     return is_undone ? rows.erase(name) : Result<void>();
                   });
}

Result<void> projections(const RowEditor& rows, Notes& notes) {
  const Store& store = rows.store();
  const std::string_view caveat =
      STELA_TRY(count_removed(store)) == 0
          ? ""
          : " It will be incomplete: all that it knew of removed events is lost.";
  for (const std::string& name : STELA_TRY(consume::projection_names(store))) {
    auto record =
        STELA_TRY(consume::read_projection(store, name)).value_or(consume::ProjectionRecord());
    STELA_TRY(drop_if_ahead(rows, record.next));
    if (STELA_TRY(drop_if_ahead(rows, record.live))) {
      notes.push_back(fmt::format("The projection {} is built anew when it next starts.{}",
                                  excerpt(name), caveat));
    }
    Commit commit;
    consume::put_projection(commit, name, record);
    STELA_TRY(store.commit(commit, Durability::buffered));
  }
  return {};
}

Result<void> streams(const RowEditor& rows, const Store& before) {
  const auto erase_if_it_went_on = [&](const RowName& name, std::string_view) -> Result<void> {
    return STELA_TRY(went_on(rows.store(), before, name)) ? rows.erase(name) : Result<void>();
  };
  STELA_TRY(rows.scan(closed_table, erase_if_it_went_on));
  STELA_TRY(rows.scan(removal::owners_table, erase_if_it_went_on));
  // A follower reads its topic again under the new epoch, and so learns these anew.
  return before.position() == rows.store().position() ? Result<void>()
                                                      : rows.erase_tables(ended("stela.lineages"));
}

Result<void> erasure_notices(const Store& store, const Store& before) {
  const Position end = store.position();
  Commit commit;
  const auto repeat = [&](const EventView& notice) -> Result<void> {
    const Version head = STELA_TRY(store.version(notice.stream, notice.context.tenant));
    removal::Versions kept;
    for (const auto& [first, last] : STELA_TRY(removal::versions_in_notice(notice.data))) {
      if (first <= head.value) kept.emplace_back(first, std::min(last, head.value));
    }
    if (kept.empty()) return {};
    CommitCodec::append(commit, notice.stream, Expect::any, removal::notices_of(kept),
                        {.tenant = notice.context.tenant});
    return write_if_large(store, commit);
  };
  Result<void> repeated;
  STELA_TRY(before.read_all(
      {.from = end + 1, .types = {std::string(erasure_type)}},
      [&](const EventView& notice) { return (repeated = repeat(notice)).has_value(); }));
  STELA_TRY(repeated);
  STELA_TRY(store.commit(commit));
  return {};
}

}  // namespace stela::rewind
