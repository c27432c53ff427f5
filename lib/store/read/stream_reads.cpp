#include "store/read/stream_reads.hpp"

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "store/format/records.hpp"
#include "store/read/event_filter.hpp"

namespace stela {
namespace {

/// A cursor on the records of one stream.
class StreamCursor {
 public:
  StreamCursor(Cursor& cursor, StreamName name) : cursor_(cursor), key_(name.prefix()) {
    segment_.name = name;
  }

  const Segment& segment() const { return segment_; }

  // Each of these says whether the cursor is on a record of the stream.

  Result<bool> current() {
    if (!cursor_.is_in(key_.prefix())) {
      STELA_TRY(cursor_.status());
      return false;
    }
    const Version last = sortable_suffix(cursor_.key());
    if (decode_stream_record(last, cursor_.value(), segment_)) return true;
    return damaged_stream_record(segment_.name, last);
  }

  Result<bool> seek(Version version) {
    cursor_.seek(key_.at(version.value));
    return current();
  }

  /// The last record that starts at or before `version`, and lies at or before `last`.
  Result<bool> seek_backward(Version version, Position last) {
    if (version != UINT64_MAX && STELA_TRY(seek(version))) version = segment_.last_version();
    cursor_.seek_at_or_before(key_.at(version.value));
    bool found = STELA_TRY(current());
    while (found && segment_.first_position > last) found = STELA_TRY(previous());
    return found;
  }

  Result<bool> next() {
    cursor_.next();
    return current();
  }

  Result<bool> previous() {
    cursor_.previous();
    return current();
  }

 private:
  Cursor& cursor_;
  NumberedKey key_;
  Segment segment_;
};

Result<void> check_stream_name(StreamName name) {
  if (!name.tenant.empty()) STELA_TRY(check_name("tenant", name.tenant));
  return check_name("stream name", name.stream);
}

/// Says whether the read goes on.
Result<bool> offer_record(const Segment& segment, const ReadStream& selection,
                          EventDecoder& decoder, EventFilter<Version>& filter) {
  if (segment.is_removed()) [[unlikely]] {
    if (selection.skip_removed) return filter.pass_removed(segment.last_version());
    return make_error(ErrorCode::removed, "retention has removed {} up to version {}",
                      segment.name.quoted(), segment.last_version());
  }
  const Walk walked = filter.offer_record([&](auto&& each) { return decoder.walk(segment, each); });
  if (walked == Walk::malformed) return damaged_stream_record(segment.name, segment.last_version());
  return walked == Walk::finished;
}

/// Moves past the stream that the cursor is on, and describes it. Its version is 0 if it lies
/// beyond the view.
Result<StreamView> pass_stream(Cursor& cursor, const std::string& prefix, Position last) {
  // Short streams are quicker to step through than to seek past.
  constexpr int steps_before_seeking = 48;
  const StreamName name = StreamName::of(prefix);
  StreamView info{.tenant = name.tenant, .name = name.stream};
  StreamCursor records(cursor, name);
  const auto note = [&](const Segment& segment) {
    info.version = segment.last_version();
    info.position = segment.last_position();
    info.commit_time = segment.commit_time;
    if (segment.is_removed()) info.removed = info.version;
  };

  bool found = STELA_TRY(records.current());
  for (int step = 0; found && step < steps_before_seeking; ++step) {
    if (records.segment().first_position <= last) note(records.segment());
    found = STELA_TRY(records.next());
  }
  if (found) {
    if (STELA_TRY(records.seek_backward(UINT64_MAX, last))) note(records.segment());
    STELA_TRY(records.seek(UINT64_MAX));
  }
  return info;
}

}  // namespace

Result<Version> read_stream(const View& view, std::string_view stream, const ReadStream& selection,
                            EventVisitor visit) {
  const StreamName name{selection.tenant ? *selection.tenant : std::string_view(), stream};
  STELA_TRY(check_stream_name(name));
  EventFilter<Version> filter(selection, visit, UINT64_MAX);
  if (filter.wants_nothing()) return Version(0);

  Cursor cursor = view.database.cursor(Family::streams, Access::whole_stream);
  StreamCursor records(cursor, name);
  const Segment& segment = records.segment();
  EventDecoder decoder(view.identity);
  const bool forward = filter.forward();
  bool found = STELA_TRY(forward ? records.seek(filter.lowest())
                                 : records.seek_backward(filter.highest(), view.last));
  if (!found || segment.last_version() < filter.lowest()) return Version(0);

  Version wanted = forward ? filter.lowest() : segment.last_version();
  while (found && segment.first_position <= view.last) {
    if (wanted < segment.first_version || wanted > segment.last_version()) {
      return missing_version(name, wanted);
    }
    if (!STELA_TRY(offer_record(segment, selection, decoder, filter))) return filter.examined();
    wanted = forward ? segment.last_version() + 1 : segment.first_version - 1;
    found = STELA_TRY(forward ? records.next() : records.previous());
  }
  if (!forward) return missing_version(name, wanted);
  return filter.examined();
}

Result<Version> stream_version(const View& view, StreamName name) {
  STELA_TRY(check_stream_name(name));
  Cursor cursor = view.database.cursor(Family::streams, Access::one_stream);
  StreamCursor records(cursor, name);
  const bool found = STELA_TRY(records.seek_backward(UINT64_MAX, view.last));
  return found ? records.segment().last_version() : Version(0);
}

Result<void> list_streams(const View& view, const ListStreams& selection,
                          Visitor<const StreamView&> visit, StreamName first) {
  if (selection.prefix.find('\0') != std::string::npos) return {};  // no name has one
  const auto start_in = [&](std::string_view tenant) { return ended(tenant) + selection.prefix; };
  Cursor cursor = view.database.cursor(Family::streams, Access::sweep);
  cursor.seek(std::max(start_in(selection.tenant.value_or("")), first.prefix()));
  while (cursor.valid() && !cursor.is_in(tag_mark)) {
    const std::string prefix(key_prefix(cursor.key()));
    const StreamName name = StreamName::of(prefix);
    if (selection.tenant && name.tenant != *selection.tenant) break;
    if (name.stream.starts_with(selection.prefix)) {
      const StreamView info = STELA_TRY(pass_stream(cursor, prefix, view.last));
      if (info.version > 0 && !visit(info)) return {};
    } else if (name.stream < selection.prefix) {
      cursor.seek(start_in(name.tenant));
    } else {
      cursor.seek(std::string(name.tenant) + '\1');
    }
  }
  return cursor.status();
}

}  // namespace stela
