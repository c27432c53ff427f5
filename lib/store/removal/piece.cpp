#include "store/removal/piece.hpp"

#include <algorithm>

#include "base/erased.hpp"
#include "base/errors.hpp"

namespace stela {
namespace {

using Fate = Rewrite::Fate;

void put_erased(std::string& body, const EventView& event, const Identity& identity) {
  Event erased = erased_form(event);
  if (event.time == event.commit_time) erased.time.reset();
  if (event.source.data() == identity.source.data()) erased.source.clear();  // it had none stored
  put_event(body, erased, event.stream);
}

}  // namespace

bool Piece::is_full() const {
  constexpr std::size_t most_edits = 128;
  constexpr std::size_t most_bytes = 64 << 10;
  return edits_.size() >= most_edits || bytes_ >= most_bytes;
}

Position Piece::removed_through(Position removed) const {
  for (const Span& gap : gaps_) {
    if (gap.first <= removed + 1) removed = std::max(removed, gap.last);
  }
  return removed;
}

Result<void> Piece::add(const Run& run) {
  const std::size_t changed_before = changed_.size();
  std::vector<Part> parts;
  if (run.walk([&](const Segment& segment) { return split(segment, parts); }) != Walk::finished) {
    return run.malformed();
  }
  return put_run(run, parts, changed_.size() > changed_before);
}

bool Piece::selects(const EventView& event) const {
  if (event.position < span_.first || event.position > span_.last) return false;
  const auto place = std::ranges::lower_bound(rewrite_.places, event.position, {}, &Span::last);
  return place != rewrite_.places.end() && place->first <= event.position &&
         (rewrite_.fate == Fate::removed || is_erasable(event)) &&
         (!rewrite_.selects || rewrite_.selects(event));
}

/// An erased event loses its context too, so it cannot stay in a segment with one that is kept.
Walk Piece::split(const Segment& segment, std::vector<Part>& parts) {
  if (segment.is_removed()) {
    parts.push_back({segment, {}});
    return Walk::finished;
  }
  const std::size_t first = parts.size();
  const auto take = [&](const EventView& event, std::string_view encoded) {
    const bool changes = selects(event);
    if (parts.size() == first || parts.back().changes != changes) {
      Part& part = parts.emplace_back(Part{segment, {}, changes});
      part.segment.first_position = event.position;
      part.segment.first_version = event.version;
      part.segment.count = 0;
      part.segment.ends_commit = false;
      if (!changes) part.body = context_of_body(segment.body);
      if (changes && rewrite_.fate == Fate::erased) put_context(part.body, {});
    }
    Part& part = parts.back();
    ++part.segment.count;
    if (!changes) {
      part.body.append(encoded);
      return true;
    }
    unindex(event);
    if (rewrite_.fate == Fate::erased) put_erased(part.body, event, view_.identity);
    if (rewrite_.fate == Fate::removed) removed_bytes_ += encoded.size() + event.stream.size();
    return true;
  };
  if (decoder_.walk_encoded(segment, take) != Walk::finished) return Walk::malformed;
  parts.back().segment.ends_commit = segment.ends_commit;
  if (parts.size() == first + 1 && !parts.back().changes) return Walk::finished;
  for (Part& part : std::span(parts).subspan(first)) {
    part.segment.body = part.body;
    put_stream_record(part.segment);
  }
  return Walk::finished;
}

void Piece::unindex(const EventView& event) {
  changed_.push_back(event.position);
  for (const std::string_view tag : event.tags) {
    set(Family::streams, NumberedKey(tag_prefix(tag)).at(event.position.value), std::nullopt);
  }
  if (rewrite_.fate == Fate::erased || event.id.chosen().empty()) return;
  std::string key;
  put_id_key(key, event.context.tenant, view_.identity.indexed_source(event.source),
             event.id.chosen());
  // An erased event's id stays taken, or an import could bring the event back.
  std::optional<std::string> value;
  if (event.type == erased_type) {
    put_varint(value.emplace(), event.position.value);
    value->push_back(outlives_event);
  }
  set(Family::ids, key, std::move(value));
}

void Piece::put_stream_record(const Segment& segment) {
  NumberedKey key(segment.name.prefix());
  if (segment.is_removed() && segment.first_version > 1) {
    set(Family::streams, key.at(segment.first_version.value - 1), std::nullopt);  // the old stub
  }
  std::string record;
  encode_stream_record(record, segment.is_removed() ? stub_of(segment) : segment);
  set(Family::streams, key.at(segment.last_version().value), std::move(record));
}

Result<void> Piece::put_run(const Run& run, std::vector<Part>& parts, bool has_changed) {
  std::vector<Segment> segments;
  for (Part& part : parts) {
    Segment& segment = part.segment;
    segment.body = part.body;
    if (!segment.is_removed()) {
      segments.push_back(segment);
    } else if (!segments.empty() && segments.back().is_removed()) {
      segments.back().count += segment.count;
      segments.back().ends_commit |= segment.ends_commit;
    } else {
      segment.name = {};
      segment.first_version = 0;
      segments.push_back(segment);
    }
  }
  if (Segment& gap = segments.front(); segments.size() == 1 && gap.is_removed()) {
    if (const std::uint64_t before = STELA_TRY(gap_ending_at(run.first - 1))) {
      set(Family::outbox, NumberedKey().at(run.first.value - 1), std::nullopt);
      gap.first_position = gap.first_position - before;
      gap.count += before;
      has_changed = true;
    }
  }
  RunBuilder builder;
  for (const Segment& segment : segments) {
    if (segment.is_removed()) gaps_.push_back({segment.first_position, segment.last_position()});
    if (has_changed) builder.add(segment);
  }
  if (has_changed) {
    set(Family::outbox, NumberedKey().at(run.head.position.value),
        std::string(builder.finish(run.head, run.id_salt)));
  }
  return {};
}

Result<std::uint64_t> Piece::gap_ending_at(Position last) const {
  const std::string key(NumberedKey().at(last.value));
  std::optional<std::string> value;
  if (const auto edited = edits_.find({Family::outbox, key}); edited != edits_.end()) {
    value = edited->second;
  } else {
    Cursor stored = view_.database.cursor(Family::outbox);
    stored.seek(key);
    STELA_TRY(stored.status());
    if (stored.is_in(key)) value = stored.value();
  }
  if (!value) return 0U;
  const Run run = STELA_TRY(Run::decode(key, *value));
  return run.is_gap() ? last.value - run.first.value + 1 : 0;
}

void Piece::set(Family family, std::string_view key, std::optional<std::string> value) {
  bytes_ += value ? value->size() : 0;
  edits_.insert_or_assign({family, std::string(key)}, std::move(value));
}

}  // namespace stela
