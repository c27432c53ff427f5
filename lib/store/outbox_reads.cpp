#include "store/outbox_reads.hpp"

#include "base/errors.hpp"
#include "store/event_filter.hpp"
#include "store/index_search.hpp"

namespace stela {
namespace {

/// The first position committed in `millisecond` or later; one past the last if there is none.
Result<Position> first_committed_in(RunCursor& runs, std::chrono::milliseconds millisecond,
                                    Position last) {
  Position low = 1;
  Position high = last + 1;
  while (low < high) {
    const Run& run = *STELA_TRY(runs.at(low + (high.value - low.value) / 2));
    if (commit_millisecond(run.head.commit_time) < millisecond) {
      low = run.head.position + 1;
    } else {
      high = run.first;
    }
  }
  return low;
}

}  // namespace

Result<const Run*> RunCursor::at(Position position) {
  if (run_ && position >= run_->first && position <= run_->head.position) return &*run_;
  if (run_ && position == run_->head.position + 1) {
    cursor_.next();
  } else if (run_ && position == run_->first - 1) {
    cursor_.previous();
  } else {
    cursor_.seek(key_.at(position.value));
  }
  run_.reset();
  if (cursor_.valid()) {
    run_ = STELA_TRY(Run::decode(cursor_.key(), cursor_.value()));
    if (position >= run_->first && position <= run_->head.position) return &*run_;
  }
  STELA_TRY(cursor_.status());
  return make_error(ErrorCode::damaged, "position {} is missing from the outbox", position);
}

Result<Head> read_head(const Database& database) {
  Cursor cursor = database.cursor(Family::outbox);
  cursor.seek_last();
  STELA_TRY(cursor.status());
  if (!cursor.valid()) return Head{};
  return STELA_TRY(Run::decode(cursor.key(), cursor.value())).head;
}

Result<Position> read_outbox(const View& view, const ReadAll& selection, EventVisitor visit) {
  EventFilter<Position> filter(selection, visit, view.last);
  const bool forward = filter.forward();
  if (filter.wants_nothing()) return forward ? filter.lowest() - 1 : filter.highest() + 1;

  RunCursor runs(view.database, Access::sweep);
  IndexSearch search(view.database, selection);
  EventDecoder decoder(view.identity);
  Position wanted = forward ? filter.lowest() : filter.highest();
  while (true) {
    wanted = STELA_TRY(search.next(wanted, filter.lowest(), filter.highest()));
    if (wanted > filter.highest() || wanted < filter.lowest()) {
      return forward ? filter.highest() : filter.lowest();
    }
    const Run& run = *STELA_TRY(runs.at(wanted));
    const Walk walked = filter.offer_record([&](auto&& each) {
      return run.walk([&](const Segment& segment) { return decoder.walk(segment, each); });
    });
    if (walked == Walk::malformed) return run.malformed();
    if (walked == Walk::stopped) return filter.examined();
    wanted = forward ? run.head.position + 1 : run.first - 1;
  }
}

Result<std::optional<Position>> locate(const View& view, std::string_view id, IdScope scope) {
  std::string key;
  put_id_key(key, scope.tenant, view.identity.indexed_source(scope.source), id);
  const auto value = STELA_TRY(view.database.get(Family::ids, key));
  if (!value) return locate_generated(view, id, scope);
  const Position position = ByteReader(*value).varint();
  return position <= view.last ? std::optional(position) : std::nullopt;
}

Result<std::optional<Position>> locate_generated(const View& view, std::string_view id,
                                                 IdScope scope) {
  const auto generated = view.identity.recognise(id);
  if (!generated) return std::nullopt;

  RunCursor runs(view.database, Access::keyed);
  Position next = STELA_TRY(first_committed_in(runs, generated->commit_time, view.last));
  std::optional<Position> found;
  const std::string_view source = scope.source.empty() ? view.identity.source : scope.source;
  const auto compare = [&](const EventView& event) {
    if (event.id == id && event.context.tenant == scope.tenant && event.source == source) {
      found = event.position;
    }
  };
  // The salt gives the position. It changes within a millisecond only if the store was reopened.
  for (std::optional<std::uint64_t> tried_salt; !found && next <= view.last;) {
    const Run& run = *STELA_TRY(runs.at(next));
    if (commit_millisecond(run.head.commit_time) != generated->commit_time) break;
    next = run.head.position + 1;
    if (std::exchange(tried_salt, run.id_salt) == run.id_salt) continue;
    const Position candidate = generated->counter - run.id_salt;
    STELA_TRY(read_outbox(view, {.from = candidate, .to = candidate}, compare));
  }
  return found;
}

}  // namespace stela
