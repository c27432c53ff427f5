#include "store/read/verify.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "base/errors.hpp"
#include "store/commit/index_writer.hpp"
#include "store/format/checksum.hpp"
#include "store/read/run_cursor.hpp"

// The families are sorted differently, and matching their entries by look-ups would take far longer
// than reading them. So each family is read once, and each entry's hash is added to a sum for its
// range of positions. The outbox's events say what every sum must be.
namespace stela {
namespace {

/// Sums of hashes by range of positions, in bounded memory.
class Tally {
 public:
  explicit Tally(Position last) : last_(last) {
    constexpr std::uint64_t max_ranges = 1 << 16;
    while (last.value >> shift_ >= max_ranges) ++shift_;
    sums_.resize((last.value >> shift_) + 1);
  }

  void expect(Position position, std::uint64_t hash) { sums_[position.value >> shift_] += hash; }
  void found(Position position, std::uint64_t hash) { sums_[position.value >> shift_] -= hash; }

  Result<void> check(std::string_view what) const {
    const auto wrong = std::ranges::find_if(sums_, [](std::uint64_t sum) { return sum != 0; });
    if (wrong == sums_.end()) return {};
    const auto first = static_cast<std::uint64_t>(wrong - sums_.begin()) << shift_;
    const std::uint64_t last = std::min(first + (std::uint64_t{1} << shift_) - 1, last_.value);
    return make_error(ErrorCode::damaged, "the outbox and {} disagree {}", what,
                      first == last ? fmt::format("at position {}", first)
                                    : fmt::format("within positions {} to {}", first, last));
  }

 private:
  Position last_;
  int shift_ = 0;
  std::vector<std::uint64_t> sums_;
};

std::uint64_t entry_hash(std::string_view key, std::string_view value) {
  return checksum(key) * (checksum(value) | 1);
}

Span span_of(Family family, std::string_view key, std::string_view value) {
  return family == Family::ids ? Span::numbered(ByteReader(value).varint(), 0) : Span::of(key);
}

bool is_time_entry(Family family, std::string_view key) {
  return family == Family::index && key.starts_with('t');
}

bool outlives_its_event(Family family, std::string_view value) {
  ByteReader in(value);
  in.varint();
  return family == Family::ids && !in.at_end();
}

class Verifier {
 public:
  Verifier(const View& view, const StageProgress& progress)
      : view_(view),
        progress_(progress),
        indexes_(view.identity),
        streams_(view.last),
        indexed_(view.last) {}

  Result<Verified> run(std::span<Cursor> cursors) {
    STELA_TRY(view_.database.verify_checksums());
    const std::uint64_t counted_streams = STELA_TRY(read_outbox(RunCursor(std::move(cursors[0]))));
    const std::uint64_t streams = STELA_TRY(read_streams(cursors[1]));
    STELA_TRY(streams_.check("the streams"));
    if (streams != counted_streams) {
      return make_error(ErrorCode::damaged, "the outbox counts {} streams, and there are {}",
                        counted_streams, streams);
    }
    if (in_gaps_ != in_stubs_) {
      return make_error(ErrorCode::damaged,
                        "the outbox counts {} removed events, and the streams count {}", in_gaps_,
                        in_stubs_);
    }
    STELA_TRY(read_index(Family::streams, cursors[1], NumberedKey(std::string(tag_mark)).at(0)));
    STELA_TRY(read_index(Family::ids, cursors[2]));
    STELA_TRY(read_index(Family::index, cursors[3]));
    STELA_TRY(indexed_.check("the indexes"));
    progress_(stage, 1);
    return Verified{.events = view_.last.value - in_gaps_, .streams = streams};
  }

 private:
  static constexpr std::string_view stage = "verifying";

  /// Each event is met twice.
  Result<void> advance(std::uint64_t events) {
    constexpr std::uint64_t report_every = 1 << 14;
    const std::uint64_t before = std::exchange(events_met_, events_met_ + events);
    if (before / report_every == events_met_ / report_every) return {};
    const auto fraction =
        static_cast<double>(events_met_) / static_cast<double>(2 * view_.last.value);
    if (progress_(stage, fraction)) return {};
    return Error{ErrorCode::cancelled, "interrupted"};
  }

  /// Returns the number of streams according to the last run.
  Result<std::uint64_t> read_outbox(RunCursor runs) {
    Head head;
    std::string record;
    Result<void> times;
    const auto expect_entry = [&](Family family, std::string_view key, std::string_view value) {
      if (is_time_entry(family, key)) {
        if (times) times = check_times(key, load<TimeRange>(value.data()));
        return;
      }
      const Span span = span_of(family, key, value);
      if (span.last > view_.last) unfinished_.emplace(key);
      indexed_.expect(span.first, entry_hash(key, value));
    };
    while (head.position < view_.last) {
      const Run& run = *STELA_TRY(runs.at(head.position + 1));
      if (run.first != head.position + 1 || run.head.position > view_.last ||
          run.head.commit_time < head.commit_time) {
        return run.malformed();
      }
      const Walk walked = run.walk([&](const Segment& segment) {
        if (segment.is_removed()) {
          in_gaps_ += segment.count;
        } else {
          NumberedKey key(segment.name.prefix());
          encode_stream_record(record, segment);
          streams_.expect(segment.first_position,
                          entry_hash(key.at(segment.last_version().value), record));
        }
        return indexes_.add(segment, expect_entry);
      });
      STELA_TRY(times);
      if (walked == Walk::malformed) return run.malformed();
      STELA_TRY(advance(run.head.position.value - head.position.value));
      head = run.head;
    }
    return head.streams;
  }

  /// A span's entry stays as wide as it was when retention takes events from it.
  Result<void> check_times(std::string_view key, const TimeRange& needed) const {
    if (needed == TimeRange()) return {};
    const auto stored =
        STELA_TRY(TimeRange::read(view_.database, key[1] - '0', sortable_suffix(key)));
    if (stored && stored->lowest <= needed.lowest && stored->highest >= needed.highest) return {};
    const Span span = Span::of(key);
    return make_error(ErrorCode::damaged,
                      "the outbox and the time index disagree within positions {} to {}",
                      span.first, span.last);
  }

  /// Returns the number of streams.
  Result<std::uint64_t> read_streams(Cursor& cursor) {
    std::string prefix;
    std::uint64_t streams = 0;
    Version version;
    Segment segment;
    for (cursor.seek({}); cursor.valid() && !cursor.is_in(tag_mark); cursor.next()) {
      const std::string_view key = cursor.key();
      if (key_prefix(key) != prefix) {
        prefix = key_prefix(key);
        version = 0;
      }
      if (!decode_stream_record(sortable_suffix(key), cursor.value(), segment)) {
        return damaged_stream_record(StreamName::of(prefix), sortable_suffix(key));
      }
      if (segment.first_position > view_.last) continue;
      if (segment.first_version != version + 1) {
        return missing_version(StreamName::of(prefix), version + 1);
      }
      if (version == 0) ++streams;
      version = segment.last_version();
      if (segment.is_removed()) {
        in_stubs_ += segment.count;
      } else {
        streams_.found(segment.first_position, entry_hash(key, cursor.value()));
      }
      STELA_TRY(advance(segment.count));
    }
    STELA_TRY(cursor.status());
    return streams;
  }

  Result<void> read_index(Family family, Cursor& cursor, std::string_view from = {}) {
    for (cursor.seek(from); cursor.valid(); cursor.next()) {
      if (is_time_entry(family, cursor.key()) || outlives_its_event(family, cursor.value()))
        continue;
      const Span span = span_of(family, cursor.key(), cursor.value());
      if (span.last <= view_.last || unfinished_.contains(cursor.key())) {
        indexed_.found(span.first, entry_hash(cursor.key(), cursor.value()));
      }
    }
    return cursor.status();
  }

  const View& view_;
  const StageProgress& progress_;
  std::uint64_t events_met_ = 0;
  std::uint64_t in_gaps_ = 0;
  std::uint64_t in_stubs_ = 0;
  IndexWriter indexes_;
  /// Expected keys of the last span, to which later commits may have added others.
  std::set<std::string, std::less<>> unfinished_;
  Tally streams_;
  Tally indexed_;
};

}  // namespace

Result<Verified> verify_store(const View& view, std::unique_lock<std::mutex> no_rewrites,
                              const StageProgress& progress) {
  std::vector<Cursor> cursors = STELA_TRY(
      view.database.sweeps({Family::outbox, Family::streams, Family::ids, Family::index}));
  no_rewrites.unlock();
  return Verifier(view, progress).run(cursors);
}

}  // namespace stela
