#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace stela {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

template <class Number>
Number load(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

template <class Number>
void save(char* bytes, Number number) {
  std::memcpy(bytes, &number, sizeof number);
}

template <class Number>
void put_fixed(std::string& out, Number number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

/// Big-endian, so that keys sort by the number.
inline void put_sortable(std::string& out, std::uint64_t number) {
  put_fixed(out, __builtin_bswap64(number));
}

/// The number that `put_sortable` left at the end of `key`.
inline std::uint64_t sortable_suffix(std::string_view key) {
  return __builtin_bswap64(load<std::uint64_t>(key.data() + key.size() - sizeof(std::uint64_t)));
}

/// LEB128: seven bits a byte, the lowest first.
inline void put_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
  out.push_back(static_cast<char>(number));
}

inline void put_text(std::string& out, std::string_view text) {
  put_varint(out, text.size());
  out.append(text);
}

/// Empties a reused buffer, and gives its memory back if one large input has grown it.
inline void clear_scratch(std::string& buffer) {
  buffer.clear();
  if (buffer.capacity() > (1 << 20)) buffer.shrink_to_fit();
}

/// Reads what the `put_` functions wrote. Past the end it yields zeros and stays failed, so a
/// caller checks once, after a whole record.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes)
      : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool failed() const { return failed_; }
  bool at_end() const { return next_ == end_; }
  std::string_view rest() const { return {next_, end_}; }

  void fail() {
    failed_ = true;
    next_ = end_;
  }

  std::string_view bytes(std::uint64_t count) {
    if (count > static_cast<std::uint64_t>(end_ - next_)) [[unlikely]] {
      fail();
      return {};
    }
    next_ += count;
    return {next_ - count, count};
  }

  template <class Number>
  Number fixed() {
    const std::string_view field = bytes(sizeof(Number));
    return field.empty() ? Number{} : load<Number>(field.data());
  }

  std::uint64_t varint() {
    std::uint64_t number = 0;
    for (int shift = 0; next_ != end_ && shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*next_++);
      number |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) [[likely]] {
        return number;
      }
    }
    fail();
    return 0;
  }

  std::string_view text() { return bytes(varint()); }

 private:
  const char* next_;
  const char* end_;
  bool failed_ = false;
};

}  // namespace stela
