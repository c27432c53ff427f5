#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include <flatbuffers/flatbuffers.h>

#include <stela/base/result.hpp>

namespace stela {

/// The values for a new table, with a member for each field that is not deprecated.
/// `stela_add_events` generates these. Strings are borrowed.
template <class Table>
struct Fields;

/// A table within another, or none: `.address = {{.city = "Turin"}}`.
template <class Table>
class Nested {
 public:
  Nested() = default;
  Nested(Fields<Table> fields) : fields_(std::make_shared<Fields<Table>>(std::move(fields))) {}

  const Fields<Table>* get() const { return fields_.get(); }

 private:
  std::shared_ptr<const Fields<Table>> fields_;
};

// What generated code builds tables with.
namespace detail {

using Builder = flatbuffers::FlatBufferBuilder;
using Offset = flatbuffers::Offset<void>;

template <class Value>
concept Scalar = std::is_arithmetic_v<Value> || std::is_enum_v<Value>;
template <class Value>
concept Struct = std::is_class_v<Value> && std::is_trivially_copyable_v<Value> &&
                 !std::is_same_v<Value, std::string_view> && !std::is_empty_v<Value> &&
                 !requires { std::variant_size<Value>::value; };
template <class Value>
concept Keyed = requires { &Value::KeyCompareLessThan; };

// `pack` writes a value that lies behind an offset.

inline Offset pack(Builder& /*builder*/, std::monostate /*none*/) { return {}; }

inline Offset pack(Builder& builder, std::string_view text) {
  return builder.CreateString(text.empty() ? "" : text.data(), text.size()).Union();
}

inline Offset pack(Builder& builder, const std::optional<std::string_view>& text) {
  return text ? pack(builder, *text) : Offset();
}

template <class Table>
Offset pack(Builder& builder, const Fields<Table>& table) {
  return table.stela_pack(builder);
}

template <class Table>
Offset pack(Builder& builder, const Nested<Table>& table) {
  return table.get() != nullptr ? table.get()->stela_pack(builder) : Offset();
}

template <class... Members>
Offset pack(Builder& builder, const std::variant<Members...>& member) {
  return std::visit(
      [&]<class Held>(const Held& held) {
        if constexpr (Struct<Held>) {
          return builder.CreateStruct(held).Union();
        } else {
          return pack(builder, held);
        }
      },
      member);
}

template <class Table>
Offset pack(Builder& builder, const std::vector<Fields<Table>>& tables) {
  std::vector<flatbuffers::Offset<Table>> offsets;
  offsets.reserve(tables.size());
  for (const Fields<Table>& table : tables) offsets.emplace_back(table.stela_pack(builder).o);
  if constexpr (Keyed<Table>) {
    return builder.CreateVectorOfSortedTables(&offsets).Union();
  } else {
    return builder.CreateVector(offsets).Union();
  }
}

template <class Item>
Offset pack(Builder& builder, const std::vector<Item>& items) {
  if constexpr (Scalar<Item>) {
    return builder.CreateVector(items).Union();
  } else if constexpr (Keyed<Item>) {
    std::vector<Item> sorted = items;
    return builder.CreateVectorOfSortedStructs(&sorted).Union();
  } else if constexpr (Struct<Item>) {
    return builder.CreateVectorOfStructs(items).Union();
  } else {
    std::vector<Offset> offsets;
    offsets.reserve(items.size());
    for (const Item& item : items) {
      const Offset offset = pack(builder, item);
      // A vector cannot hold a null offset, and nothing follows that of a union's NONE.
      offsets.push_back(offset.IsNull() ? pack(builder, std::string_view()) : offset);
    }
    return builder.CreateVector(offsets).Union();
  }
}

/// Writes a table as a buffer of its own, in a vector of bytes.
template <class Table>
Offset pack_apart(Builder& builder, const Nested<Table>& table) {
  if (table.get() == nullptr) return {};
  Builder inner;
  inner.Finish(pack(inner, table));
  builder.ForceVectorAlignment(inner.GetSize(), 1, inner.GetBufferMinAlignment());
  return builder.CreateVector(inner.GetBufferPointer(), inner.GetSize()).Union();
}

inline void require(Offset field, const char* name) {
  if (field.IsNull()) throw Exception({ErrorCode::bad_input, std::string(name) + " is required"});
}

/// `tags` has a union's value for each alternative of its variant.
template <class... Members>
std::uint8_t tag_of(const std::variant<Members...>& member,
                    const std::array<std::uint8_t, sizeof...(Members)>& tags) {
  return tags[member.index()];
}

template <class... Members>
Offset pack_tags(Builder& builder, const std::vector<std::variant<Members...>>& members,
                 const std::array<std::uint8_t, sizeof...(Members)>& tags) {
  std::vector<std::uint8_t> values;
  values.reserve(members.size());
  for (const auto& member : members) values.push_back(tag_of(member, tags));
  return pack(builder, values);
}

// `put` adds a field to the open table.

template <class Value>
void put(Builder& builder, flatbuffers::voffset_t field, const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    builder.AddElement(field, static_cast<std::underlying_type_t<Value>>(value));
  } else if constexpr (std::is_same_v<Value, bool>) {
    builder.AddElement(field, static_cast<std::uint8_t>(value));
  } else if constexpr (Scalar<Value>) {
    builder.AddElement(field, value);
  } else {
    builder.AddStruct(field, &value);
  }
}

template <class Value>
void put(Builder& builder, flatbuffers::voffset_t field, const std::optional<Value>& value) {
  if (value) put(builder, field, *value);
}

/// Compares bits, since -0.0 is not the default 0.0.
template <Scalar Value>
void put(Builder& builder, flatbuffers::voffset_t field, Value value,
         std::type_identity_t<Value> implied) {
  using Bytes = std::array<char, sizeof(Value)>;
  if (std::bit_cast<Bytes>(value) != std::bit_cast<Bytes>(implied)) put(builder, field, value);
}

}  // namespace detail
}  // namespace stela
