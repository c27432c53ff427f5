#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <stela/base/result.hpp>

#include "store/format/event_codec.hpp"

// The values of the two families that hold events. docs/storage.md gives the bytes.
namespace stela {

/// Segments and runs end once they pass this, so that a short read decodes little.
inline constexpr std::size_t record_target_bytes = 16 << 10;

/// Replaces `value` with the `streams` record of `segment`.
void encode_stream_record(std::string& value, const Segment& segment);

/// Fills all of `segment` but its name. False if the record is damaged.
[[nodiscard]] bool decode_stream_record(Version last, std::string_view value, Segment& segment);

/// Replaces `value` with the record that a tag keeps of the one event in `single`. `event` is the
/// rest of its body.
void encode_tag_record(std::string& value, const Segment& single, std::string_view event);
[[nodiscard]] bool decode_tag_record(Position position, std::string_view value, Segment& single);

Error damaged_stream_record(StreamName name, Version last);
Error missing_version(StreamName name, Version version);

/// The store's state after some commit.
struct Head {
  Position position;
  std::uint64_t streams = 0;
  Time commit_time;
};

/// An `outbox` record: the segments of consecutive positions that were committed at one time.
struct Run {
  Position first;
  /// As of the run's last event.
  Head head;
  std::uint64_t id_salt = 0;
  std::string_view segments;

  static Result<Run> decode(std::string_view key, std::string_view value);

  Error malformed() const;

  /// Whether retention has left it no event.
  bool is_gap() const;

  /// Calls `visit` with each segment for as long as it returns `Walk::finished`.
  Walk walk(auto&& visit) const {
    ByteReader in(segments);
    Segment segment;
    segment.first_position = first;
    segment.commit_time = head.commit_time;
    segment.id_salt = id_salt;
    while (!in.at_end()) {
      const std::uint64_t count_and_end = in.varint();
      segment.count = count_and_end >> 1;
      segment.ends_commit = (count_and_end & 1) != 0;
      segment.first_version = in.varint();
      segment.name.tenant = in.text();
      segment.name.stream = in.text();
      segment.body = in.text();
      if (in.failed() || segment.count - 1 > head.position.value - segment.first_position.value ||
          segment.first_position > head.position) {
        return Walk::malformed;
      }
      if (const Walk walked = visit(std::as_const(segment)); walked != Walk::finished) {
        return walked;
      }
      segment.first_position = segment.first_position + segment.count;
    }
    return segment.first_position == head.position + 1 ? Walk::finished : Walk::malformed;
  }
};

/// The segment that stands for a stream's events up to the last one of `removed`.
Segment stub_of(const Segment& removed);

class RunBuilder {
 public:
  RunBuilder() { clear(); }

  void add(const Segment& segment);
  bool empty() const { return count_ == 0; }
  bool full() const { return value_.size() >= record_target_bytes; }

  /// The record, valid until `clear`.
  std::string_view finish(const Head& head, std::uint64_t id_salt);
  void clear();

 private:
  std::string value_;
  std::uint64_t count_ = 0;
};

}  // namespace stela
