#include "store/repair/history.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "store/backup/files.hpp"

namespace stela::salvage {
namespace {

std::optional<Run> sound_run(const Remains::Found& found) {
  const Result<Run> run = Run::decode(found.key, found.value);
  const bool is_sound =
      run && run->walk([](const Segment&) { return Walk::finished; }) == Walk::finished;
  return is_sound ? std::optional(*run) : std::nullopt;
}

std::optional<Segment> sound_segment(std::string_view key, std::string_view record) {
  Segment segment;
  if (key.size() < key_number_bytes + 2 || key.starts_with(tag_mark) ||
      !decode_stream_record(sortable_suffix(key), record, segment)) {
    return std::nullopt;
  }
  segment.name = StreamName::of(key_prefix(key));
  return segment;
}

/// A stream record with its key, as the scratch database has it.
std::string pack(std::string_view key, std::string_view record) {
  std::string packed;
  put_text(packed, key);
  return packed.append(record);
}

Segment unpack(std::string_view packed) {
  ByteReader in(packed);
  const std::string_view key = in.text();
  return sound_segment(key, in.rest()).value_or(Segment());
}

}  // namespace

/// One pass through the outbox and the sorted copies together.
class History::Merge {
 public:
  Merge(const History& history, const Visitors& visit)
      : history_(history),
        visit_(visit),
        copies_(history.scratch_.database().cursor(Family::index, Access::sweep)) {
    copies_.seek({});
  }

  Result<std::uint64_t> run() {
    STELA_TRY(history_.remains_.scan(Family::outbox, [&](const Remains::Found& found) {
      Result<void> offered;
      if (const std::optional<Run> run = sound_run(found)) {
        run->walk([&](const Segment& segment) {
          offered = offer(segment, found.is_doubtful || history_.remains_.has_broken_log());
          return offered ? Walk::finished : Walk::stopped;
        });
      }
      return offered;
    }));
    STELA_TRY(take_copies_before(history_.last_ + 1));
    STELA_TRY(release_held(nullptr));
    STELA_TRY(skip_to(history_.last_ + 1));
    return copied_;
  }

 private:
  Result<void> offer(Segment segment, bool is_doubtful) {
    STELA_TRY(take_copies_before(segment.first_position));
    if (segment.last_position() < next_) return {};
    if (segment.is_removed()) {
      const Position last = segment.last_position();
      segment.first_position = std::max(segment.first_position, next_);
      segment.count = last.value - segment.first_position.value + 1;
      return emit(segment);
    }
    if (segment.first_position < next_) return {};
    if (is_doubtful && STELA_TRY(history_.is_under_stub(segment))) return {};
    if (copies_.valid() && sortable_suffix(copies_.key()) == segment.first_position.value) {
      Segment copy = unpack(copies_.value());
      const auto erased = history_.count_erased(segment);
      const auto erased_in_copy = history_.count_erased(copy);
      // Erasure and retention split segments, and nothing joins them.
      if (copy.count < segment.count || erased_in_copy > erased) {
        copy.ends_commit = segment.ends_commit && copy.count == segment.count;
        copied_ += copy.count;
        return emit(copy);
      }
    }
    return emit(segment);
  }

  Result<void> take_copies_before(Position end) {
    for (; copies_.valid() && sortable_suffix(copies_.key()) < end.value; copies_.next()) {
      const Segment copy = unpack(copies_.value());
      if (copy.first_position < next_ || STELA_TRY(history_.is_under_stub(copy))) continue;
      STELA_TRY(release_held(&copy));
      STELA_TRY(skip_to(copy.first_position));
      held_ = copies_.value();
      next_ = copy.last_position() + 1;
      copied_ += copy.count;
    }
    return copies_.status();
  }

  /// Only the outbox knows where commits end. Those of one group have one time, and become one.
  Result<void> release_held(const Segment* following) {
    if (held_.empty()) return {};
    const std::string packed = std::exchange(held_, {});
    Segment held = unpack(packed);
    held.ends_commit = following == nullptr || following->commit_time != held.commit_time;
    return visit_.segment(held);
  }

  Result<void> emit(const Segment& segment) {
    STELA_TRY(release_held(&segment));
    STELA_TRY(skip_to(segment.first_position));
    next_ = segment.last_position() + 1;
    return visit_.segment(segment);
  }

  Result<void> skip_to(Position position) {
    if (position <= next_) return {};
    return visit_.missing({std::exchange(next_, position), position - 1});
  }

  const History& history_;
  const Visitors& visit_;
  Cursor copies_;
  Position next_{1};
  /// A copy that waits to see what follows it.
  std::string held_;
  std::uint64_t copied_ = 0;
};

Result<void> History::gather(const std::string& scratch, const StageProgress& progress) {
  STELA_TRY(scratch_.create(scratch));
  last_ = remains_.synced_position();
  // The manifest knows the last key of a file that is lost.
  for (const Hole& hole : remains_.holes(Family::outbox)) {
    if (!hole.last || hole.last->key.size() != key_number_bytes) continue;
    last_ = std::max<Position>(last_, sortable_suffix(hole.last->key));
  }
  STELA_TRY(survey_outbox(progress));
  return sort_streams(progress);
}

bool History::may_have_gone_on() const {
  const auto is_endless = [](const Hole& hole) { return !hole.last; };
  // A file of which nothing can be read counts as one of rows, and may have been the outbox's.
  const auto is_anything = [](const Hole& hole) { return !hole.last && hole.first.key.empty(); };
  return !remains_.has_mark() && (remains_.has_broken_log() ||
                                  std::ranges::any_of(remains_.holes(Family::outbox), is_endless) ||
                                  std::ranges::any_of(remains_.holes(Family::tables), is_anything));
}

Result<void> History::survey_outbox(const StageProgress& progress) {
  backup::Meter meter(progress, "surveying", last_.value);
  Position next = 1;
  STELA_TRY(remains_.scan(Family::outbox, [&](const Remains::Found& found) -> Result<void> {
    const std::optional<Run> run = sound_run(found);
    if (!run) return {};
    last_ = std::max(last_, run->head.position);
    if (found.is_doubtful) return {};
    if (run->first > next) unsure_.push_back({next, run->first - 1});
    return meter.advance(run->head.position.value + 1 -
                         std::exchange(next, run->head.position + 1).value);
  }));
  unsure_.push_back({next, UINT64_MAX});
  return {};
}

Result<void> History::sort_streams(const StageProgress& progress) {
  backup::Meter meter(progress, "sorting", last_.value);
  NumberedKey position_key;
  STELA_TRY(remains_.scan(Family::streams, [&](const Remains::Found& found) -> Result<void> {
    const std::optional<Segment> segment = sound_segment(found.key, found.value);
    if (!segment) return {};
    last_ = std::max(last_, segment->last_position());
    if (segment->is_removed()) {
      scratch_.put(Family::tables, key_prefix(found.key), pack(found.key, found.value));
    } else if (is_unsure(*segment) || segment->body.find(erased_type) != std::string_view::npos) {
      scratch_.put(Family::index, position_key.at(segment->first_position.value),
                   pack(found.key, found.value));
    }
    STELA_TRY(scratch_.write_if_large());
    return meter.advance(segment->count);
  }));
  return scratch_.write();
}

bool History::is_unsure(const Segment& segment) const {
  return std::ranges::lower_bound(unsure_, segment.first_position, {}, &Span::last)->first <=
         segment.last_position();
}

Result<bool> History::is_under_stub(const Segment& segment) const {
  const auto stub = STELA_TRY(scratch_.database().get(Family::tables, segment.name.prefix()));
  return stub && unpack(*stub).last_version() >= segment.first_version;
}

std::optional<std::uint64_t> History::count_erased(const Segment& segment) const {
  std::uint64_t erased = 0;
  const Walk walked = EventDecoder(identity_).walk(segment, [&](const EventView& event) {
    erased += event.type == erased_type ? 1 : 0;
    return true;
  });
  return walked == Walk::finished ? std::optional(erased) : std::nullopt;
}

Result<std::uint64_t> History::walk(const Visitors& visit) const {
  return Merge(*this, visit).run();
}

Result<void> History::for_each_stub(
    const std::function<Result<void>(const Segment&)>& visit) const {
  Cursor stubs = scratch_.database().cursor(Family::tables, Access::sweep);
  for (stubs.seek({}); stubs.valid(); stubs.next()) STELA_TRY(visit(unpack(stubs.value())));
  return stubs.status();
}

}  // namespace stela::salvage
