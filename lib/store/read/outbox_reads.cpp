#include "store/read/outbox_reads.hpp"

#include "base/errors.hpp"
#include "store/read/event_filter.hpp"
#include "store/read/index_search.hpp"
#include "store/read/pass_helper.hpp"

namespace stela {
namespace {

/// The first position committed at `time` or later; one past the last if there is none.
Result<Position> first_committed_from(RunCursor& runs, Time time, Position low, Position last) {
  Position high = last + 1;
  while (low < high) {
    const Run& run = *STELA_TRY(runs.at(low + (high.value - low.value) / 2));
    if (run.head.commit_time < time) {
      low = run.head.position + 1;
    } else {
      high = std::max(low, run.first);
    }
  }
  return std::min(low, last + 1);
}

/// Finds the runs for one read.
class RunSource {
 public:
  /// `lasting` helps with a pass of several reads. Without it, this read gets a helper of its own.
  RunSource(const View& view, const ReadAll& selection, const EventFilter<Position>& filter,
            PassHelper* lasting)
      : database_(view.database), helper_(lasting), last_(view.last) {
    constexpr std::uint64_t few_events = 64;
    if (filter.highest() < filter.lowest() + few_events) access_ = Access::keyed;
    if (lasting != nullptr) return;
    const bool ends_at_limit = filter.forward() && !filter.is_selective() &&
                               selection.limit <= filter.highest().value - filter.lowest().value;
    last_ = ends_at_limit ? filter.lowest() + selection.limit - 1 : filter.highest();
    helper_ = &own_helper_.emplace([this] { return lender(); }, ends_at_limit);
  }
  RunSource(const RunSource&) = delete;
  RunSource& operator=(const RunSource&) = delete;

  Result<const Run*> at(Position position) {
    const Run* run = helper_->fetched(position, last_);
    if (run == nullptr) {
      if (!cursor_) cursor_.emplace(database_, access_);
      run = STELA_TRY(cursor_->at(position));
    }
    helper_->note(*run);
    return run;
  }

 private:
  ReadAhead::Lender lender() const {
    return [cursor = std::make_shared<RunCursor>(database_, Access::sweep)](
               Visitor<RunCursor&> use) { use(*cursor); };
  }

  const Database& database_;
  Access access_ = Access::sweep;
  /// A read by tag may need none.
  std::optional<RunCursor> cursor_;
  std::optional<PassHelper> own_helper_;
  PassHelper* helper_;
  Position last_;
};

// These offer a record's events, and return where the read goes on, if it does.

Result<std::optional<Position>> offer_copy(Position position, std::string_view record,
                                           EventDecoder& decoder, EventFilter<Position>& filter) {
  Segment single;
  const Walk walked =
      decode_tag_record(position, record, single)
          ? filter.offer_record([&](auto&& each) { return decoder.walk(single, each); })
          : Walk::malformed;
  if (walked == Walk::stopped) return std::nullopt;
  if (walked == Walk::finished) return filter.forward() ? position + 1 : position - 1;
  return make_error(ErrorCode::damaged, "a tag's record of position {} is damaged", position);
}

Result<std::optional<Position>> offer_run(const Run& run, EventDecoder& decoder,
                                          EventFilter<Position>& filter) {
  bool ends_in_gap = false;
  const Walk walked = filter.offer_record([&](auto&& each) {
    return run.walk([&](const Segment& segment) {
      if (!segment.is_removed()) [[likely]] {
        return decoder.walk(segment, each);
      }
      ends_in_gap = filter.forward() && segment.last_position() >= filter.highest();
      return ends_in_gap ? Walk::stopped : Walk::finished;
    });
  });
  if (ends_in_gap) return filter.highest() + 1;
  if (walked == Walk::stopped) return std::nullopt;
  if (walked == Walk::finished) return filter.forward() ? run.head.position + 1 : run.first - 1;
  return run.malformed();
}

}  // namespace

Result<Position> read_outbox(const View& view, const ReadAll& selection, EventVisitor visit,
                             Position removed, PassHelper* helper) {
  EventFilter<Position> filter(selection, visit, view.last);
  filter.raise_lowest(std::min(removed, filter.highest()) + 1);
  const bool forward = filter.forward();
  if (filter.wants_nothing()) return forward ? filter.lowest() - 1 : filter.highest() + 1;

  RunSource runs(view, selection, filter, helper);
  IndexSearch search(view.database, selection);
  EventDecoder decoder(view.identity);
  Position wanted = forward ? filter.lowest() : filter.highest();
  while (true) {
    wanted = STELA_TRY(search.next(wanted, filter.lowest(), filter.highest()));
    if (wanted > filter.highest() || wanted < filter.lowest()) {
      return forward ? filter.highest() : filter.lowest();
    }
    filter.skip_to(wanted);
    const std::uint64_t remaining = filter.remaining();
    const std::string_view copy = search.copy_at(wanted);
    const auto next = copy.empty() ? offer_run(*STELA_TRY(runs.at(wanted)), decoder, filter)
                                   : offer_copy(wanted, copy, decoder, filter);
    if (!STELA_TRY(next)) return filter.examined();
    wanted = **next;
    search.report(filter.remaining() < remaining);
  }
}

Result<Position> end_of_commit(const View& view, Position position) {
  RunCursor runs(view.database, Access::keyed);
  while (position > 0 && position < view.last) {
    const Run& run = *STELA_TRY(runs.at(position));
    const Walk walked = run.walk([&](const Segment& segment) {
      if (segment.last_position() < position || !segment.ends_commit) return Walk::finished;
      position = segment.last_position();
      return Walk::stopped;
    });
    if (walked == Walk::malformed) return run.malformed();
    if (walked == Walk::stopped) break;
    position = run.head.position + 1;
  }
  return position;
}

Result<Position> last_committed_before(const View& view, Time time, Position removed) {
  RunCursor runs(view.database, Access::keyed);
  return STELA_TRY(first_committed_from(runs, time, removed + 1, view.last)) - 1;
}

Result<std::optional<Position>> locate(const View& view, std::string_view id, IdScope scope) {
  std::string key;
  put_id_key(key, scope.tenant, view.identity.indexed_source(scope.source), id);
  const auto value = STELA_TRY(view.database.get(Family::ids, key));
  if (!value) return locate_generated(view, id, scope);
  ByteReader in(*value);
  const Position position = in.varint();
  if (!in.at_end()) {
    return make_error(ErrorCode::removed, "the id \"{}\" belongs to an event that was erased", id);
  }
  return position <= view.last ? std::optional(position) : std::nullopt;
}

Result<std::optional<Position>> locate_generated(const View& view, std::string_view id,
                                                 IdScope scope) {
  const auto generated = view.identity.recognise(id);
  if (!generated) return std::nullopt;

  RunCursor runs(view.database, Access::keyed);
  if (generated->commit_time > commit_millisecond(Time::max())) return std::nullopt;
  Position next = STELA_TRY(first_committed_from(runs, Time(generated->commit_time), 1, view.last));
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
