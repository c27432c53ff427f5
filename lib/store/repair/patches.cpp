#include "store/repair/patches.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "store/backup/files.hpp"

namespace stela::salvage {
namespace {

std::string range_text(std::string_view noun, std::uint64_t first, std::uint64_t last) {
  return first == last ? fmt::format("{} {}", noun, first)
                       : fmt::format("{}s {} to {}", noun, first, last);
}

/// Of the type that followers keep for an event they lack, at which aggregates refuse to load.
std::string placeholder_body() {
  std::string body;
  put_context(body, {});
  put_event(body, {.type = std::string(skipped_type), .data = R"({"lost":true})"}, {});
  return body;
}

Segment stub_through(StreamName name, Version last, Position position, Time time) {
  return stub_of({.name = name,
                  .first_version = last,
                  .first_position = position,
                  .count = 1,
                  .commit_time = time,
                  .body = {}});
}

}  // namespace

Result<void> Patches::plan(const std::string& scratch, const StageProgress& progress) {
  STELA_TRY(history_.for_each_stub([&](const Segment& stub) {
    in_stubs_ += stub.count;
    return Result<void>();
  }));
  backup::Meter meter(progress, "comparing", history_.last().value);
  const auto note_segment = [&](const Segment& segment) {
    if (first_time_ == Time()) first_time_ = segment.commit_time;
    if (segment.is_removed()) {
      in_gaps_ += segment.count;
      last_gap_ = segment.last_position();
    }
    return meter.advance(segment.count);
  };
  const auto note_missing = [&](Span span) {
    missing_.push_back(span);
    in_missing_ += span.last.value - span.first.value + 1;
    return Result<void>();
  };
  events_from_streams_ = STELA_TRY(history_.walk({note_segment, note_missing}));
  last_sure_ = history_.last();
  if (history_.may_have_gone_on()) {
    losses_.push_back({.text = fmt::format("any events after position {}, since nothing tells "
                                           "where the store ended",
                                           last_sure_)});
  }
  if (in_missing_ == 0 && in_gaps_ == in_stubs_) return {};

  // Stubs count the removed events too, so they can tell whether the missing ones were all removed.
  const bool has_lost_events = in_gaps_ + in_missing_ > in_stubs_ && in_missing_ > 0;
  if (has_lost_events) note_lost_positions();
  STELA_TRY(find_lacks(scratch));
  const bool may_be_removed = has_removals();
  std::erase_if(lacks_, [&](const Lack& lack) {
    if (has_lost_events) note_lost_versions(lack);
    if (!lack.leads || !may_be_removed) return false;
    in_stubs_ += lack.last.value - lack.first.value + 1;
    new_stubs_.emplace(lack.prefix, lack);
    return true;
  });
  std::ranges::sort(lacks_, {}, &Lack::after);
  if (in_gaps_ > in_stubs_) {
    losses_.push_back({.text = fmt::format(
                           "the versions of streams from which retention had removed every event, "
                           "{} in all; those streams start again at an earlier version",
                           in_gaps_ - in_stubs_)});
  }
  return {};
}

Result<void> Patches::find_lacks(const std::string& scratch) {
  backup::BulkDatabase by_stream;
  STELA_TRY(by_stream.create(scratch));
  const auto add = [&](Segment segment) {
    const bool is_stub = segment.is_removed();
    if (is_stub && segment.name.stream.empty()) return Result<void>();  // a gap
    segment.body = is_stub ? "" : "-";
    std::string record;
    encode_stream_record(record, segment);
    by_stream.put(Family::streams,
                  NumberedKey(segment.name.prefix()).at(segment.last_version().value), record);
    return by_stream.write_if_large();
  };
  STELA_TRY(history_.for_each_stub(add));
  STELA_TRY(history_.walk({add, [](Span) { return Result<void>(); }}));
  STELA_TRY(by_stream.write());

  Lack next;
  Cursor cursor = by_stream.database().cursor(Family::streams, Access::sweep);
  for (cursor.seek({}); cursor.valid(); cursor.next()) {
    if (key_prefix(cursor.key()) != next.prefix) {
      next = {std::string(key_prefix(cursor.key())), 1, {}, {}, {}, /*leads=*/true};
    }
    Segment segment;
    STELA_ASSERT(decode_stream_record(sortable_suffix(cursor.key()), cursor.value(), segment));
    if (segment.first_version > next.first) {
      next.last = segment.first_version - 1;
      next.before = segment.first_position;
      lacks_.push_back(next);
    }
    next.first = segment.last_version() + 1;
    next.after = segment.last_position();
    next.leads &= segment.is_removed();
  }
  return cursor.status();
}

void Patches::note_lost_positions() {
  last_sure_ = missing_.front().first - 1;
  for (const Span span : missing_) {
    losses_.push_back({.kind = Loss::Kind::positions,
                       .text = range_text("position", span.first.value, span.last.value) +
                               (has_removals() ? ", but for those that retention had removed" : ""),
                       .first = span.first.value,
                       .last = span.last.value});
  }
}

void Patches::note_lost_versions(const Lack& lack) {
  const StreamName name = StreamName::of(lack.prefix);
  losses_.push_back(
      {.kind = Loss::Kind::versions,
       .text = range_text("version", lack.first.value, lack.last.value) + " of " + name.quoted(),
       .first = lack.first.value,
       .last = lack.last.value,
       .tenant = std::string(name.tenant),
       .stream = std::string(name.stream)});
}

Result<void> Patches::write(backup::StoreBuilder& builder, const StageProgress& progress) {
  STELA_TRY(write_stubs(builder));
  gaps_to_make_ = in_stubs_ - std::min(in_stubs_, in_gaps_);
  lost_stream_version_ = in_gaps_ - std::min(in_stubs_, in_gaps_);
  time_ = first_time_;
  backup::Meter meter(progress, "writing", history_.last().value);
  const auto add = [&](const Segment& segment) -> Result<void> {
    time_ = segment.commit_time;
    STELA_TRY(builder.add(segment));
    return meter.advance(segment.count);
  };
  const auto fill_all = [&](Span span) -> Result<void> {
    for (Position position = span.first; position <= span.last; ++position) {
      STELA_TRY(fill(builder, position));
      STELA_TRY(meter.advance(1));
    }
    return {};
  };
  STELA_TRY(history_.walk({add, fill_all}));
  return {};
}

Result<void> Patches::write_stubs(backup::StoreBuilder& builder) const {
  STELA_TRY(history_.for_each_stub([&](const Segment& stub) {
    return new_stubs_.contains(stub.name.prefix()) ? Result<void>() : builder.add_stub(stub);
  }));
  for (const auto& [prefix, lack] : new_stubs_) {
    const Position position = std::min(
        lack.before - 1, std::max(last_gap_, missing_.empty() ? Position() : missing_.back().last));
    STELA_TRY(
        builder.add_stub(stub_through(StreamName::of(prefix), lack.last, position, first_time_)));
  }
  if (in_gaps_ <= in_stubs_) return {};
  return builder.add_stub(
      stub_through({{}, lost_stream_}, in_gaps_ - in_stubs_, last_gap_, first_time_));
}

// Which position a lost version had is unknown. Serving first the stream whose next event comes
// soonest finds an order that fits whenever there is one, and the true order was one.
Result<void> Patches::fill(backup::StoreBuilder& builder, Position position) {
  static const std::string body = placeholder_body();
  for (; next_lack_ < lacks_.size() && lacks_[next_lack_].after < position; ++next_lack_) {
    open_lacks_.push(&lacks_[next_lack_]);
  }
  Segment segment{.name = {},
                  .first_version = {},
                  .first_position = position,
                  .count = 1,
                  .commit_time = time_,
                  .id_salt = id_salt_,
                  .body = body,
                  .ends_commit = true};
  if (!open_lacks_.empty()) {
    Lack& lack = *open_lacks_.top();
    segment.name = StreamName::of(lack.prefix);
    segment.first_version = lack.first;
    if (++lack.first > lack.last) open_lacks_.pop();
  } else if (gaps_to_make_ > 0) {
    --gaps_to_make_;
    segment.body = {};
  } else {
    segment.name.stream = lost_stream_;
    segment.first_version = ++lost_stream_version_;
  }
  return builder.add(segment);
}

}  // namespace stela::salvage
