#pragma once

#include <cstddef>
#include <string_view>

#include <stela/base/result.hpp>

namespace stela {

/// Finds the records in JSON Lines, in arrays, or in objects that span lines, so that each can be
/// parsed alone and blamed by its line. It checks only what lies between them.
class JsonSplitter {
 public:
  explicit JsonSplitter(std::string_view text);

  /// The next record's text. Empty at the end.
  Result<std::string_view> next();

  /// Where the last record, or the last error, starts.
  std::size_t offset() const { return offset_; }

  /// The text of a record that `next` has found at `offset`.
  std::string_view record_at(std::size_t offset) const;

 private:
  enum class Place { outside, array_start, after_element, after_comma };

  /// Takes a bracket or comma of the enclosing array, if one is next.
  bool take_punctuation(char letter);

  std::string_view text_;
  bool one_a_line_ = false;
  Place place_ = Place::outside;
  std::size_t offset_ = 0;
  std::size_t next_ = 0;
};

}  // namespace stela
