#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <stela/commit.hpp>

#include "base/bytes.hpp"
#include "store/event_codec.hpp"

namespace stela {

/// One `Commit::append`, encoded.
struct PendingAppend {
  /// The stream's key prefix.
  std::string_view prefix;
  StreamName name;
  Expect expect;
  std::uint64_t count;
  std::string_view segments;

  /// Calls `visit` with each segment. Only the name, count and body are set.
  void for_each_segment(auto&& visit) const {
    Segment segment;
    segment.name = name;
    for (ByteReader in(segments); !in.at_end();) {
      segment.count = in.fixed<std::uint32_t>();
      segment.body = in.bytes(in.fixed<std::uint32_t>());
      visit(segment);
    }
  }
};

struct PendingRow {
  std::string_view key;
  /// Nothing, to erase the row.
  std::optional<std::string_view> value;
};

/// Reads back what a `Commit` has encoded. That encoding lives only in memory.
class CommitCodec {
 public:
  static bool has_chosen_ids(const Commit& commit) { return commit.has_chosen_ids_; }
  static std::string_view encoded_appends(const Commit& commit) { return commit.appends_; }

  /// Calls `visit` with each append until it returns false.
  static void for_each_append(const Commit& commit, auto&& visit) {
    for (ByteReader in(commit.appends_); !in.at_end();) {
      const auto header = in.fixed<AppendHeader>();
      const std::string_view prefix = in.bytes(header.tenant_bytes + header.stream_bytes + 2);
      const PendingAppend append{
          .prefix = prefix,
          .name = {{prefix.data(), header.tenant_bytes},
                   {prefix.data() + header.tenant_bytes + 1, header.stream_bytes}},
          .expect = Expect(header.lowest, header.highest),
          .count = header.count,
          .segments = in.bytes(header.segment_bytes)};
      if (!visit(append)) return;
    }
  }

  /// The key prefix of the first append's stream; empty if there is none.
  static std::string_view first_prefix(const Commit& commit) {
    std::string_view prefix;
    for_each_append(commit, [&](const PendingAppend& append) {
      prefix = append.prefix;
      return false;
    });
    return prefix;
  }

  /// Calls `visit` with each event, whose place is not yet set.
  static void for_each_event(const Commit& commit, EventDecoder& decoder, auto&& visit) {
    for_each_append(commit, [&](const PendingAppend& append) {
      append.for_each_segment([&](const Segment& segment) {
        decoder.walk(segment, [&](const EventView& event) {
          visit(event);
          return true;
        });
      });
      return true;
    });
  }

  static void for_each_row(const Commit& commit, auto&& visit) {
    for (ByteReader in(commit.rows_); !in.at_end();) {
      PendingRow row{.key = in.text(), .value = std::nullopt};
      if (in.fixed<bool>()) row.value = in.text();
      visit(row);
    }
  }

 private:
  friend class Commit;

  struct AppendHeader {
    std::uint64_t lowest;
    std::uint64_t highest;
    std::uint32_t count;
    std::uint32_t segment_bytes;
    std::uint32_t tenant_bytes;
    std::uint32_t stream_bytes;
  };

  static Result<void> add_append(Commit& commit, std::string_view stream, Expect expect,
                                 EventSpan events, const Context& context);
  static Result<void> add_row(Commit& commit, std::string_view table, std::string_view key,
                              std::optional<std::string_view> value);
};

}  // namespace stela
