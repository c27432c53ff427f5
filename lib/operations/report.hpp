#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/result.hpp>

namespace stela {

/// Reads back a JSON value that an operation has reported. What it lacks is empty, 0 or false.
class Report {
 public:
  static Result<Report> parse(std::string_view json);

  const Report& operator[](std::string_view member) const;
  const std::vector<Report>& items() const { return items_; }
  const std::string& text() const { return text_; }
  std::uint64_t number() const { return number_; }
  /// Whether it is true, or any value but false and null.
  explicit operator bool() const { return is_set_; }

 private:
  friend class ReportReader;

  bool is_set_ = false;
  std::uint64_t number_ = 0;
  std::string text_;
  /// In an object, one for each item.
  std::vector<std::string> names_;
  std::vector<Report> items_;
};

}  // namespace stela
