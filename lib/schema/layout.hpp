#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a FlatBuffers schema says about one event's bytes, in a form that has been checked.
namespace stela::schema {

/// Up to `string`, the numbers are those of FlatBuffers' reflection.
enum class Kind : std::uint8_t {
  none,
  tag,  ///< Says which member the union in the next field holds.
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  string,
  table,
  structure,
  union_value,
  nested,  ///< A table in a buffer of its own, within a vector of bytes.
};

enum class Shape : std::uint8_t { single, vector, array };

/// The most that a struct can ask for.
inline constexpr std::uint32_t max_alignment = 32;

/// A scalar of any kind: an integer extended by its sign, or a float's own bits.
using Bits = std::uint64_t;

struct Type {
  Kind kind = Kind::none;
  Shape shape = Shape::single;
  /// Of an array.
  std::uint16_t length = 0;
  /// Into the layout's records if `is_record(kind)`, else into its enumerations.
  std::optional<std::uint32_t> index{};

  Type element() const { return {.kind = kind, .index = index}; }
  friend bool operator==(const Type&, const Type&) = default;
};

struct Field {
  std::string name{};
  Type type{};
  /// Into a table's vtable, or into a struct.
  std::uint16_t offset = 0;
  Bits default_value = 0;
  /// A scalar that is null by default.
  bool optional = false;
  bool required = false;
  bool deprecated = false;
  /// Vectors of the record are sorted by this field.
  bool key = false;

  friend bool operator==(const Field&, const Field&) = default;
};

/// A table or a struct.
struct Record {
  std::string name{};
  /// By id.
  std::vector<Field> fields{};
  bool is_struct = false;
  /// Of a struct.
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;

  friend bool operator==(const Record&, const Record&) = default;
};

struct Enumerator {
  std::string name{};
  Bits value = 0;
  /// Of a union's member.
  Type type{};

  friend bool operator==(const Enumerator&, const Enumerator&) = default;
};

/// An enum or a union.
struct Enumeration {
  std::string name{};
  /// `tag` for a union.
  Kind kind = Kind::none;
  bool is_flags = false;
  std::vector<Enumerator> values{};

  const Enumerator* find(Bits value) const;
  /// Whether the value, or each of its flags, has a name.
  bool knows(Bits value) const;
  friend bool operator==(const Enumeration&, const Enumeration&) = default;
};

/// An event's table and all that it reaches, in the order in which they are reached. So layouts
/// are equal whatever else their files hold.
struct Layout {
  std::vector<Record> records{};
  std::vector<Enumeration> enumerations{};
  /// Empty, or four bytes.
  std::string file_identifier{};

  const Record& root() const { return records.front(); }
  const Record& record(const Type& type) const { return records[*type.index]; }
  const Enumeration& enumeration(const Type& type) const { return enumerations[*type.index]; }

  /// The room that one element takes in its table, struct or vector.
  std::size_t size_of(const Type& type) const;
  std::size_t alignment_of(const Type& type) const;
  /// As a schema spells it.
  std::string name_of(const Type& type) const;
  /// The records' indexes, each after those that it holds, as far as cycles allow.
  std::vector<std::uint32_t> inside_out() const;

  friend bool operator==(const Layout&, const Layout&) = default;
};

constexpr bool is_scalar(Kind kind) { return kind >= Kind::tag && kind <= Kind::float64; }
constexpr bool is_float(Kind kind) { return kind == Kind::float32 || kind == Kind::float64; }
constexpr bool is_signed(Kind kind) {
  return kind == Kind::int8 || kind == Kind::int16 || kind == Kind::int32 || kind == Kind::int64;
}
constexpr bool is_record(Kind kind) {
  return kind == Kind::table || kind == Kind::structure || kind == Kind::nested;
}
/// Whether the value lies in its table, and not behind an offset.
constexpr bool is_inline(const Type& type) {
  return type.shape != Shape::vector && (is_scalar(type.kind) || type.kind == Kind::structure);
}

/// Of a scalar, or else of an offset.
constexpr std::size_t width_of(Kind kind) {
  if (kind <= Kind::uint8) return 1;
  if (kind <= Kind::uint16) return 2;
  return kind == Kind::int64 || kind == Kind::uint64 || kind == Kind::float64 ? 8 : 4;
}

/// Every NaN gives the same bits.
Bits bits_of(Kind kind, double number);
double float_of(Kind kind, Bits bits);
/// A scalar's value as a schema spells it.
std::string spell(Kind kind, Bits bits);
/// A field's default as a schema spells it.
std::string spell_default(const Layout& layout, const Field& field);

/// The field or enumerator of that name, if any.
template <class Item>
const Item* find_named(const std::vector<Item>& items, std::string_view name) {
  for (const Item& item : items) {
    if (item.name == name) return &item;
  }
  return nullptr;
}

/// Without its namespace.
inline std::string_view short_name(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

}  // namespace stela::schema
