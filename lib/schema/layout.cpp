#include "schema/layout.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include <fmt/core.h>

namespace stela::schema {
namespace {

constexpr std::array<std::string_view, 14> kind_names{
    "nothing", "ubyte", "bool", "byte",  "ubyte", "short",  "ushort",
    "int",     "uint",  "long", "ulong", "float", "double", "string"};

void visit_inside_out(const Layout& layout, const Type& type, std::vector<bool>& seen,
                      std::vector<std::uint32_t>& order) {
  if (type.kind == Kind::union_value) {
    for (const Enumerator& member : layout.enumeration(type).values) {
      visit_inside_out(layout, member.type, seen, order);
    }
  }
  if (!is_record(type.kind) || seen[*type.index]) return;
  seen[*type.index] = true;
  for (const Field& field : layout.record(type).fields) {
    visit_inside_out(layout, field.type, seen, order);
  }
  order.push_back(*type.index);
}

}  // namespace

const Enumerator* Enumeration::find(Bits value) const {
  if (value < values.size() && values[value].value == value) return &values[value];
  for (const Enumerator& enumerator : values) {
    if (enumerator.value == value) return &enumerator;
  }
  return nullptr;
}

bool Enumeration::knows(Bits value) const {
  if (!is_flags) return find(value) != nullptr;
  for (const Enumerator& flag : values) value &= ~flag.value;
  return value == 0;
}

std::size_t Layout::size_of(const Type& type) const {
  return type.kind == Kind::structure ? record(type).size : width_of(type.kind);
}

std::size_t Layout::alignment_of(const Type& type) const {
  return type.kind == Kind::structure ? record(type).alignment : width_of(type.kind);
}

std::string Layout::name_of(const Type& type) const {
  if (type.shape == Shape::vector) return fmt::format("[{}]", name_of(type.element()));
  if (type.shape == Shape::array) {
    return fmt::format("[{}:{}]", name_of(type.element()), type.length);
  }
  if (!type.index) return std::string(kind_names.at(static_cast<std::size_t>(type.kind)));
  if (type.kind == Kind::nested) {
    return fmt::format("[ubyte] (nested_flatbuffer: \"{}\")", record(type).name);
  }
  return is_record(type.kind) ? record(type).name : enumeration(type).name;
}

std::vector<std::uint32_t> Layout::inside_out() const {
  std::vector<bool> seen(records.size());
  std::vector<std::uint32_t> order;
  visit_inside_out(*this, {.kind = Kind::table, .index = 0}, seen, order);
  return order;
}

Bits bits_of(Kind kind, double number) {
  if (std::isnan(number)) number = std::numeric_limits<double>::quiet_NaN();
  if (kind == Kind::float64) return std::bit_cast<Bits>(number);
  return std::bit_cast<std::uint32_t>(static_cast<float>(number));
}

double float_of(Kind kind, Bits bits) {
  if (kind == Kind::float64) return std::bit_cast<double>(bits);
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

std::string spell(Kind kind, Bits bits) {
  if (kind == Kind::boolean) return bits != 0 ? "true" : "false";
  if (kind == Kind::float32) return fmt::format("{}", static_cast<float>(float_of(kind, bits)));
  if (kind == Kind::float64) return fmt::format("{}", float_of(kind, bits));
  return is_signed(kind) ? std::to_string(static_cast<std::int64_t>(bits)) : std::to_string(bits);
}

std::string spell_default(const Layout& layout, const Field& field) {
  if (field.optional) return "null";
  const Enumerator* named =
      field.type.index ? layout.enumeration(field.type).find(field.default_value) : nullptr;
  return named != nullptr ? named->name : spell(field.type.kind, field.default_value);
}

}  // namespace stela::schema
