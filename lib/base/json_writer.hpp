#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace stela {

/// Appends pieces of JSON to a string. It gathers them first, because a call into `std::string`
/// costs more than copying a short piece. The string is complete once the writer is gone.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;
  ~JsonWriter() { flush(); }

  [[gnu::always_inline]] JsonWriter& raw(std::string_view json) {
    if (json.size() > gathered_.size() - used_) [[unlikely]] {
      flush();
      out_.append(json);
    } else if (!json.empty()) {
      std::memcpy(gathered_.data() + used_, json.data(), json.size());
      used_ += json.size();
    }
    return *this;
  }

  JsonWriter& number(std::uint64_t number) {
    constexpr std::size_t longest = 20;
    if (gathered_.size() - used_ < longest) flush();
    char* start = gathered_.data() + used_;
    used_ += std::to_chars(start, start + longest, number).ptr - start;
    return *this;
  }

  /// In quotes and escaped. If `text` is not UTF-8, all but its ASCII becomes U+FFFD.
  JsonWriter& string(std::string_view text);

 private:
  void escaped(std::string_view text);

  void flush() {
    out_.append(gathered_.data(), used_);
    used_ = 0;
  }

  std::string& out_;
  std::size_t used_ = 0;
  std::array<char, 1024> gathered_;
};

}  // namespace stela
