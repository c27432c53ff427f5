#include "cpp_names.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

namespace stela::generator {
namespace {

using namespace schema;

constexpr std::string_view keywords =
    " alignas alignof and and_eq asm atomic_cancel atomic_commit atomic_noexcept auto bitand bitor"
    " bool break case catch char char8_t char16_t char32_t class compl concept const consteval"
    " constexpr constinit const_cast continue co_await co_return co_yield decltype default delete"
    " do double dynamic_cast else enum explicit export extern false float for friend goto if"
    " import inline int long module mutable namespace new noexcept not not_eq nullptr operator or"
    " or_eq private protected public register reinterpret_cast requires return short signed sizeof"
    " static static_assert static_cast struct switch synchronized template this thread_local throw"
    " true try typedef typeid typename union unsigned using virtual void volatile wchar_t while"
    " xor xor_eq ";

std::string element_type(const Layout& layout, const Type& type, bool in_vector) {
  switch (type.kind) {
    case Kind::none: return "std::monostate";
    case Kind::boolean: return "bool";
    case Kind::float32: return "float";
    case Kind::float64: return "double";
    case Kind::string: return "std::string_view";
    case Kind::structure: return qualified(layout.record(type).name);
    case Kind::table:
    case Kind::nested:
      return fmt::format("::stela::{}<{}>", in_vector ? "Fields" : "Nested",
                         qualified(layout.record(type).name));
    case Kind::union_value: {
      std::string members;
      for (const Enumerator& member : layout.enumeration(type).values) {
        members += ", " + element_type(layout, member.type, false);
      }
      return fmt::format("std::variant<{}>", members.substr(2));
    }
    default:
      if (type.index) return qualified(layout.enumeration(type).name);
      return fmt::format("std::{}int{}_t", is_signed(type.kind) ? "" : "u",
                         8 * width_of(type.kind));
  }
}

}  // namespace

std::string identifier(std::string_view name) {
  const bool reserved = keywords.find(fmt::format(" {} ", name)) != std::string_view::npos;
  return fmt::format("{}{}", name, reserved ? "_" : "");
}

std::string qualified(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  const std::string scope = dot == std::string_view::npos ? "" : qualified(name.substr(0, dot));
  return scope + "::" + identifier(short_name(name));
}

std::string string_literal(std::string_view bytes) {
  std::string literal = "\"";
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    if (index != 0 && index % 32 == 0) literal += "\"\n      \"";
    const auto byte = static_cast<unsigned char>(bytes[index]);
    literal +=
        absl::ascii_isalnum(byte) ? std::string(1, bytes[index]) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

std::string member_type(const Layout& layout, const Field& field) {
  const Type& type = field.type;
  std::string element = element_type(layout, type, type.shape == Shape::vector);
  if (type.shape == Shape::vector) return fmt::format("std::vector<{}>", element);
  const bool may_be_absent = type.kind == Kind::string || type.kind == Kind::structure;
  if (field.optional || (may_be_absent && !field.required)) {
    return fmt::format("std::optional<{}>", element);
  }
  return element;
}

std::string default_value(const Layout& layout, const Field& field) {
  const std::string type = member_type(layout, field);
  if (!is_float(field.type.kind)) {
    return fmt::format("static_cast<{}>({}ULL)", type, field.default_value);
  }
  return fmt::format("std::bit_cast<{}>(std::uint{}_t{{{:#x}U}})", type,
                     8 * width_of(field.type.kind), field.default_value);
}

}  // namespace stela::generator
