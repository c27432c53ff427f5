#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.hpp"
#include "schema/layout.hpp"
#include "schema/refusal.hpp"

namespace stela::schema {

/// How deep tables and structs may nest, and how many a payload may have. FlatBuffers' generated
/// verifiers allow as many tables.
inline constexpr std::size_t max_depth = 64;
inline constexpr std::size_t max_tables = 1'000'000;

/// Reads a FlatBuffer that is neither trusted nor aligned. Whatever lies outside it is a `Refusal`.
/// Places are distances from its start, and 0 is none.
class Payload {
 public:
  struct Table {
    std::size_t start;
    /// Without the tail that the writer left out.
    std::string_view vtable;

    std::size_t place_of(const Field& field) const {
      if (field.offset + sizeof(std::uint16_t) > vtable.size()) return 0;
      const auto offset = load<std::uint16_t>(vtable.data() + field.offset);
      return offset == 0 ? 0 : start + offset;
    }
  };

  struct Elements {
    std::size_t start;
    std::size_t count;
    std::size_t stride;

    std::size_t operator[](std::size_t index) const { return start + index * stride; }
  };

  explicit Payload(std::string_view bytes) : bytes_(bytes) {}

  std::string_view slice(std::size_t place, std::size_t size) const {
    if (size > bytes_.size() || place > bytes_.size() - size) [[unlikely]] {
      refuse("it points outside the payload");
    }
    return {bytes_.data() + place, size};
  }

  template <class Number>
  Number number(std::size_t place) const {
    return load<Number>(slice(place, sizeof(Number)).data());
  }

  Bits scalar(Kind kind, std::size_t place) const {
    switch (kind) {
      case Kind::int8: return static_cast<Bits>(number<std::int8_t>(place));
      case Kind::int16: return number<std::int16_t>(place);
      case Kind::int32: return number<std::int32_t>(place);
      case Kind::uint16: return number<std::uint16_t>(place);
      case Kind::uint32:
      case Kind::float32: return number<std::uint32_t>(place);
      case Kind::int64:
      case Kind::uint64:
      case Kind::float64: return number<std::uint64_t>(place);
      default: return number<std::uint8_t>(place);
    }
  }

  /// Where the offset at `place` points.
  std::size_t follow(std::size_t place) const {
    const auto offset = number<std::uint32_t>(place);
    if (offset == 0) refuse("an offset points at itself");
    return place + offset;
  }

  // These take the place of the offset that points at the table, vector or string.

  Table table(std::size_t place) const {
    const std::size_t start = follow(place);
    const std::size_t vtable = start - number<std::int32_t>(start);
    return {start, slice(vtable, number<std::uint16_t>(vtable))};
  }

  Elements vector(std::size_t place, std::size_t stride) const {
    const std::size_t start = follow(place);
    const Elements elements{start + sizeof(std::uint32_t), number<std::uint32_t>(start), stride};
    slice(elements.start, elements.count * stride);
    return elements;
  }

  std::string_view string(std::size_t place) const {
    const Elements bytes = vector(place, 1);
    return {bytes_.data() + bytes.start, bytes.count};
  }

  /// Of the vector or array at `place`.
  Elements elements(const Layout& layout, const Type& type, std::size_t place) const {
    const std::size_t stride = layout.size_of(type);
    return type.shape == Shape::array ? Elements{place, type.length, stride}
                                      : vector(place, stride);
  }

 private:
  std::string_view bytes_;
};

/// The place of the field before a union's, which holds its tag or tags.
inline std::size_t tag_place(const Payload::Table& table, const Field& union_field) {
  return table.place_of(*(&union_field - 1));
}

/// Counts a level of nesting for as long as it lives.
class Level {
 public:
  explicit Level(std::size_t& depth) : depth_(depth) {
    if (++depth_ > max_depth) refuse("it is nested deeper than the limit of {}", max_depth);
  }
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level() { --depth_; }

 private:
  std::size_t& depth_;
};

}  // namespace stela::schema
