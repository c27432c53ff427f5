#include "store/read/outbox_reads.hpp"

#include "base/errors.hpp"
#include "store/read/event_filter.hpp"
#include "store/read/index_search.hpp"
#include "store/read/read_ahead.hpp"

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

/// Finds runs for one read, and gets help from a second thread once the read proves to be long.
class RunSource {
 public:
  /// With `last_is_wanted`, the read is unlikely to stop sooner, so help starts at once.
  RunSource(const Database& database, Access access, Position last, bool last_is_wanted)
      : database_(database),
        access_(access),
        last_(last),
        bytes_before_help_(last_is_wanted ? 0 : 2 * long_read_bytes) {}

  Result<const Run*> at(Position position) {
    if (position != next_) {
      ahead_.reset();
      consecutive_events_ = consecutive_bytes_ = 0;
    }
    if (!ahead_ && consecutive_bytes_ > bytes_before_help_) consider_reading_ahead(position);
    const Run* run = ahead_ ? ahead_->at(position) : nullptr;
    if (!cursor_) cursor_.emplace(database_, access_);
    if (run == nullptr) run = STELA_TRY(cursor_->at(position));
    next_ = run->head.position + 1;
    consecutive_events_ += next_.value - run->first.value;
    consecutive_bytes_ += run->segments.size();
    return run;
  }

 private:
  static constexpr std::uint64_t long_read_bytes = 2 << 20;
  static constexpr std::uint64_t slice_bytes = 400 << 10;

  void consider_reading_ahead(Position position) {
    static const bool has_second_core = std::thread::hardware_concurrency() > 1;
    // A gap has many events in a few bytes.
    const auto event_bytes = std::max<std::uint64_t>(consecutive_bytes_ / consecutive_events_, 1);
    if (has_second_core && event_bytes < slice_bytes &&
        last_ > position + long_read_bytes / event_bytes) {
      ahead_ = std::make_unique<ReadAhead>(database_, position, last_, slice_bytes / event_bytes);
    }
  }

  const Database& database_;
  Access access_;
  /// A read by tag may need none.
  std::optional<RunCursor> cursor_;
  Position last_;
  std::uint64_t bytes_before_help_;
  Position next_;
  std::uint64_t consecutive_events_ = 0;
  std::uint64_t consecutive_bytes_ = 0;
  std::unique_ptr<ReadAhead> ahead_;
};

RunSource runs_for(const View& view, const ReadAll& selection,
                   const EventFilter<Position>& filter) {
  constexpr std::uint64_t few_events = 64;
  const bool is_lookup = filter.highest() < filter.lowest() + few_events;
  const bool ends_at_limit = filter.forward() && !filter.is_selective() &&
                             selection.limit <= filter.highest().value - filter.lowest().value;
  return {view.database, is_lookup ? Access::keyed : Access::sweep,
          ends_at_limit ? filter.lowest() + selection.limit - 1 : filter.highest(), ends_at_limit};
}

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
                             Position removed) {
  EventFilter<Position> filter(selection, visit, view.last);
  filter.raise_lowest(std::min(removed, filter.highest()) + 1);
  const bool forward = filter.forward();
  if (filter.wants_nothing()) return forward ? filter.lowest() - 1 : filter.highest() + 1;

  RunSource runs = runs_for(view, selection, filter);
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
