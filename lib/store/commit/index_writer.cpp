#include "store/commit/index_writer.hpp"

#include "base/errors.hpp"
#include "store/format/records.hpp"
#include "store/read/outbox_reads.hpp"

namespace stela {
namespace {

/// An event's tags keep copies of it if those take no more than this together. Otherwise they only
/// point to it, and a read by tag costs a block of the outbox for each event.
constexpr std::size_t most_copied_bytes = 4 << 10;

std::uint64_t span_start(Position position, int level) {
  return position.value >> time_span_bits(level) << time_span_bits(level);
}

}  // namespace

Result<IndexWriter> IndexWriter::resume(const View& view) {
  IndexWriter writer(view.identity);
  const Position next = view.last + 1;
  STELA_TRY(read_outbox(view, {.from = span_start(next, 0)}, [&](const EventView& event) {
    writer.add_event(event, [](Family, std::string_view, std::string_view) {});
  }));
  for (int level = 1; level < time_levels; ++level) {
    const int child_bits = time_span_bits(level - 1);
    for (std::uint64_t child = span_start(next, level) >> child_bits;
         child < next.value >> child_bits; ++child) {
      const auto range = STELA_TRY(TimeRange::read(view.database, level - 1, child));
      if (!range) {
        return make_error(ErrorCode::damaged, "the time index has a gap at position {}",
                          child << child_bits);
      }
      writer.unfinished_[level].include(*range);
    }
  }
  return writer;
}

Walk IndexWriter::add(const Segment& segment, EntrySink put) {
  if (segment.is_removed()) {
    for (Position end = Span::around(segment.first_position).last; end <= segment.last_position();
         end = Span::around(end + 1).last) {
      finish_spans(end, put);
    }
    return Walk::finished;
  }
  return decoder_.walk_encoded(segment, [&](const EventView& event, std::string_view encoded) {
    if (!event.tags.empty()) add_tags(segment, event, encoded, put);
    add_event(event, put);
    return true;
  });
}

void IndexWriter::add_tags(Segment segment, const EventView& event, std::string_view encoded,
                           EntrySink put) {
  segment.first_position = event.position;
  segment.first_version = event.version;
  segment.body = context_of_body(segment.body);
  const std::size_t copy_bytes = segment.name.prefix_bytes() + segment.body.size() + encoded.size();
  value_.clear();
  if (copy_bytes * event.tags.size() <= most_copied_bytes) {
    encode_tag_record(value_, segment, encoded);
  }
  for (const std::string_view& tag : event.tags) {
    if (&*std::ranges::find(event.tags, tag) != &tag) continue;
    key_ = tag_mark;
    put_name(key_, tag);
    put_sortable(key_, event.position.value);
    put(Family::streams, key_, value_);
  }
}

void IndexWriter::add_event(const EventView& event, EntrySink put) {
  const std::uint64_t position = event.position.value;
  if (const std::string_view id = event.id.chosen(); !id.empty()) {
    key_.clear();
    put_id_key(key_, event.context.tenant, identity_.indexed_source(event.source), id);
    value_.clear();
    put_varint(value_, position);
    put(Family::ids, key_, value_);
  }
  types_in_span_.add(event.type, event.position,
                     [&](std::string_view key) { put(Family::index, key, {}); });
  unfinished_[0].include({event.time, event.time});
  if (span_start(event.position + 1, 0) > position) finish_spans(event.position, put);
}

void IndexWriter::finish_spans(Position last, EntrySink put) {
  types_in_span_.clear();
  for (int level = 0; level < time_levels && span_start(last + 1, level) > last; ++level) {
    const TimeRange range = std::exchange(unfinished_[level], {});
    value_.clear();
    put_fixed(value_, range);
    NumberedKey key(time_prefix(level));
    put(Family::index, key.at(last.value >> time_span_bits(level)), value_);
    if (level + 1 < time_levels) unfinished_[level + 1].include(range);
  }
}

}  // namespace stela
