#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "store/commit/batch_builder.hpp"

namespace stela {

/// The types of one span's events. The index names each type's first few there, so a change to one
/// event can change the entries of others.
class SpanTypes {
 public:
  explicit SpanTypes(Span span) : span_(span) {}

  /// Reads the span's events that it does not have yet.
  Result<void> catch_up(const View& view);

  /// Gives the events at `positions` this type, or with none removes them. `written` must be what
  /// it has caught up with.
  void change(std::span<const Position> positions, std::string_view type, Position written,
              BatchBuilder& batch);

 private:
  std::set<std::string> derive_keys(TypeIndex& index) const;

  Span span_;
  /// By position from the span's start. Empty where there is no event.
  std::vector<std::string> types_;
};

}  // namespace stela
