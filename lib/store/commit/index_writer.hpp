#pragma once

#include <array>
#include <string>

#include <stela/base/event.hpp>
#include <stela/base/result.hpp>

#include "store/commit/type_index.hpp"
#include "store/format/event_codec.hpp"
#include "store/format/time_range.hpp"
#include "store/read/view.hpp"

namespace stela {

/// Receives a borrowed key and value.
using EntrySink = Visitor<Family, std::string_view, std::string_view>;

/// Derives the entries of the id, type, tag and time indexes from events, in position order.
class IndexWriter {
 public:
  /// Starts before the first event.
  explicit IndexWriter(const Identity& identity) : identity_(identity), decoder_(identity) {}

  /// Picks up the spans that the view's last event left unfinished.
  static Result<IndexWriter> resume(const View& view);

  Walk add(const Segment& segment, EntrySink put);

  /// For when events of the unfinished span have been rewritten.
  void replace_types(TypeIndex types) { types_in_span_ = std::move(types); }

 private:
  void add_event(const EventView& event, EntrySink put);
  void add_tags(Segment segment, const EventView& event, std::string_view encoded, EntrySink put);
  void finish_spans(Position last, EntrySink put);

  const Identity& identity_;
  EventDecoder decoder_;
  TypeIndex types_in_span_;
  std::array<TimeRange, time_levels> unfinished_;
  std::string key_;
  std::string value_;
};

}  // namespace stela
