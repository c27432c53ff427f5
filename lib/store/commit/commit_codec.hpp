#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <stela/store/commit.hpp>

#include "base/bytes.hpp"
#include "store/format/event_codec.hpp"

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

/// A write to a table or a condition, encoded.
struct PendingEntry {
  enum class Kind : std::uint8_t {
    put,
    erase,
    row_is,
    row_is_absent,
    /// `key` is the range's prefix, and `value` its start followed by the rows' keys and values.
    rows_are,
    rows_start_with,
    /// `value` is the position followed by the query.
    no_match_in_tenant,
    no_match_at_all,
  };

  Kind kind;
  std::string_view tenant{};
  std::string_view table{};
  std::string_view key{};
  std::string_view value{};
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
    for_each_entry(commit.rows_, [&](const PendingEntry& row) {
      visit(row);
      return true;
    });
  }

  static bool has_rows(const Commit& commit) { return !commit.rows_.empty(); }
  static bool has_conditions(const Commit& commit) { return !commit.conditions_.empty(); }

  /// Calls `visit` with each condition until it returns false.
  static void for_each_condition(const Commit& commit, auto&& visit) {
    for_each_entry(commit.conditions_, visit);
  }

  /// The read that finds an event which breaks a condition of no match.
  static ReadAll decode_query(const PendingEntry& condition);

  /// Like `Commit::append`, with exactly this context.
  static void append(Commit& commit, std::string_view stream, Expect expect, EventSpan events,
                     const ContextView& context);

  /// `commit` with all that names no tenant given to `tenant`. Fails if it names another.
  static Result<Commit> for_tenant(const Commit& commit, std::string_view tenant);

  /// `commit` with the context of each append, but for its tenant, as `edit` leaves it.
  static Commit with_contexts(const Commit& commit, Visitor<ContextView&> edit);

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

  static void for_each_entry(std::string_view entries, auto&& visit) {
    for (ByteReader in(entries); !in.at_end();) {
      if (!visit(PendingEntry{in.fixed<PendingEntry::Kind>(), in.text(), in.text(), in.text(),
                              in.text()})) {
        return;
      }
    }
  }

  static Result<void> add_append(Commit& commit, std::string_view stream, Expect expect,
                                 EventSpan events, const ContextView& context);
  static AppendHeader header_of(StreamName name, Expect expect, std::size_t count,
                                std::size_t segment_bytes);
  static Commit& add_entry(Commit& commit, const PendingEntry& entry);
};

}  // namespace stela
