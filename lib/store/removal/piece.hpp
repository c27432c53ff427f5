#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "store/format/records.hpp"
#include "store/read/view.hpp"
#include "store/removal/rewrite.hpp"

namespace stela {

/// Works out the changes to some consecutive runs, which are then stored at once.
class Piece {
 public:
  /// New values by key; nothing deletes.
  using Edits = std::map<std::pair<Family, std::string>, std::optional<std::string>>;

  /// Changes no event outside `span`.
  Piece(const View& view, const Rewrite& rewrite, Span span)
      : view_(view), rewrite_(rewrite), span_(span), decoder_(view.identity) {}

  Result<void> add(const Run& run);
  /// Whether other commits would have to wait too long for a larger one.
  bool is_full() const;

  const Edits& edits() const { return edits_; }
  const std::vector<Position>& changed() const { return changed_; }
  std::uint64_t removed_bytes() const { return removed_bytes_; }
  /// Where the events may start, if all up to `removed` were gone before.
  Position removed_through(Position removed) const;

 private:
  /// Events of one segment that follow each other and share a fate.
  struct Part {
    Segment segment;
    std::string body;
    bool changes = false;
  };

  bool selects(const EventView& event) const;
  Walk split(const Segment& segment, std::vector<Part>& parts);
  void unindex(const EventView& event);
  void put_stream_record(const Segment& segment);
  Result<void> put_run(const Run& run, std::vector<Part>& parts, bool has_changed);
  /// The length of the run that ends at `last`, if it is a gap. Otherwise 0.
  Result<std::uint64_t> gap_ending_at(Position last) const;
  void set(Family family, std::string_view key, std::optional<std::string> value);

  const View& view_;
  const Rewrite& rewrite_;
  Span span_;
  EventDecoder decoder_;
  Edits edits_;
  std::size_t bytes_ = 0;
  std::vector<Position> changed_;
  std::uint64_t removed_bytes_ = 0;
  /// Of the runs that were added, in order.
  std::vector<Span> gaps_;
};

}  // namespace stela
