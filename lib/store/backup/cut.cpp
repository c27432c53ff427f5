#include "store/backup/cut.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/time_text.hpp"
#include "store/backup/files.hpp"
#include "store/backup/store_builder.hpp"
#include "store/backup/write_notes.hpp"
#include "store/engine.hpp"
#include "store/read/outbox_reads.hpp"
#include "store/read/run_cursor.hpp"

namespace stela::backup {
namespace {

/// Visits the segments of the runs that have the positions `first` to `last`.
Result<void> for_each_segment(const View& view, Position first, Position last, auto visit) {
  RunCursor runs(view.database, Access::sweep);
  while (first <= last) {
    const Run& run = *STELA_TRY(runs.at(first));
    Result<void> visited;
    const Walk walked = run.walk([&](const Segment& segment) {
      visited = visit(segment);
      return visited ? Walk::finished : Walk::stopped;
    });
    STELA_TRY(visited);
    if (walked == Walk::malformed) return run.malformed();
    first = run.head.position + 1;
  }
  return {};
}

Result<void> for_each_entry(const View& view, Family family, std::string_view prefix, auto visit) {
  Cursor cursor = view.database.cursor(family, Access::sweep);
  for (cursor.seek(prefix); cursor.is_in(prefix); cursor.next()) {
    STELA_TRY(visit(cursor.key(), cursor.value()));
  }
  return cursor.status();
}

/// The highest position for which `holds` is true, which it is for all lower ones and for 0.
Result<Position> last_position_that(Position highest, auto holds) {
  Position lowest;
  while (lowest < highest) {
    const Position middle = highest - (highest.value - lowest.value) / 2;
    if (STELA_TRY(holds(middle))) {
      lowest = middle;
    } else {
      highest = middle - 1;
    }
  }
  return lowest;
}

Result<Position> position_at(const View& view, Time time) {
  return time == Time::max() ? view.last : last_committed_before(view, time + Time::duration(1));
}

Result<void> check_ends_commit(const View& view, Position position) {
  const Position end = STELA_TRY(end_of_commit(view, position));
  if (end == position) return {};
  const Position before =
      STELA_TRY(last_position_that(position, [&](Position other) -> Result<bool> {
        return STELA_TRY(end_of_commit(view, other)) < end;
      }));
  return make_error(ErrorCode::bad_input,
                    "position {} is inside a commit, which cannot be split; restore until {} or {}",
                    position, before, end);
}

/// Without those events, nothing says which version each of their streams was at.
Result<void> check_nothing_removed_after(const View& view, Position point) {
  const Position removed = STELA_TRY(Removed::read(view.database)).highest;
  if (removed <= point) return {};
  return make_error(
      ErrorCode::bad_input,
      "events up to position {} had been removed by then, so it cannot be restored to "
      "an earlier point; choose a later one, or an older backup",
      removed);
}

Result<void> check_no_rows_after(const View& view, Position point, std::optional<Time> time) {
  std::string latest_table;
  LastWrite latest;
  std::uint64_t tables = 0;
  const auto note = [&](std::string_view key, std::string_view row) {
    const auto write = ByteReader(row).fixed<LastWrite>();
    if (write.position <= point && write.commit_time <= time.value_or(Time::max())) {
      return Result<void>();
    }
    if (++tables == 1 || std::tie(write.position, write.commit_time) >
                             std::tie(latest.position, latest.commit_time)) {
      latest = write;
      latest_table = RowName::of(key).key;
    }
    return Result<void>();
  };
  STELA_TRY(for_each_entry(view, Family::tables, ended(written_table), note));
  if (tables == 0) return {};
  return make_error(ErrorCode::bad_input,
                    "the table {}{} was written after that point, which cannot be undone; restore "
                    "until position {} ({}) or later, or restore an older backup",
                    excerpt(latest_table),
                    tables == 1 ? "" : fmt::format(" (with {} more)", tables - 1), latest.position,
                    TimeText(latest.commit_time).view());
}

Result<void> copy_stubs(const View& view, StoreBuilder& builder) {
  if (STELA_TRY(Removed::read(view.database)).events == 0) return {};
  return for_each_entry(view, Family::streams, {},
                        [&](std::string_view key, std::string_view value) -> Result<void> {
                          if (key.starts_with(tag_mark)) return {};
                          Segment segment;
                          segment.name = StreamName::of(key_prefix(key));
                          if (!decode_stream_record(sortable_suffix(key), value, segment)) {
                            return damaged_stream_record(segment.name, sortable_suffix(key));
                          }
                          return segment.is_removed() ? builder.add_stub(segment) : Result<void>();
                        });
}

}  // namespace

Result<Position> find_cut(const Store& whole, const RestoreOptions& options) {
  return Engine::of(whole).with_view([&](const View& view) -> Result<Position> {
    const Position point = options.until_commit_time
                               ? STELA_TRY(position_at(view, *options.until_commit_time))
                               : options.until_position.value_or(view.last);
    STELA_TRY(check_nothing_removed_after(view, point));
    STELA_TRY(check_ends_commit(view, point));
    STELA_TRY(check_no_rows_after(view, point, options.until_commit_time));
    return point;
  });
}

Result<Time> commit_time_at(const Store& whole, Position position) {
  if (position == 0) return Time::min();
  return Engine::of(whole).with_view([&](const View& view) -> Result<Time> {
    RunCursor runs(view.database, Access::keyed);
    return STELA_TRY(runs.at(position))->head.commit_time;
  });
}

Result<void> write_cut(const Store& whole, Position last, const std::string& folder,
                       const StageProgress& progress) {
  return Engine::of(whole).with_view([&](const View& view) -> Result<void> {
    StoreBuilder builder(folder, view.identity);
    STELA_TRY(builder.begin());
    STELA_TRY(copy_stubs(view, builder));
    Meter meter(progress, "writing", last.value);
    STELA_TRY(for_each_segment(view, 1, last, [&](const Segment& segment) -> Result<void> {
      if (segment.first_position > last) return {};
      STELA_TRY(builder.add(segment));
      return meter.advance(segment.count);
    }));
    STELA_TRY(
        for_each_entry(view, Family::ids, {}, [&](std::string_view key, std::string_view value) {
          return builder.offer_id(key, value, last);
        }));
    STELA_TRY(for_each_entry(
        view, Family::tables, {},
        [&](std::string_view key, std::string_view row) { return builder.add_row(key, row); }));
    return builder.finish();
  });
}

}  // namespace stela::backup
