#pragma once

#include <array>
#include <string>
#include <string_view>

#include <stela/types.hpp>

namespace stela {

/// A time in RFC 3339 and UTC, with 0, 3, 6 or 9 decimals. Making one allocates nothing.
class TimeText {
 public:
  explicit TimeText(Time time);

  std::string_view view() const { return {letters_.data(), size_}; }
  std::string str() const { return std::string(view()); }

 private:
  std::array<char, 30> letters_;
  std::size_t size_;
};

}  // namespace stela
