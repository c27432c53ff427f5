#include "header.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <absl/strings/str_replace.h>

#include "base/errors.hpp"
#include "cpp_names.hpp"
#include "schema/known_values.hpp"

namespace stela::generator {
namespace {

using namespace schema;

bool has_default(const Field& field) {
  return is_scalar(field.type.kind) && field.type.shape == Shape::single && !field.optional;
}

/// Tables of an included file are in the header of every file that uses them.
std::string guarded(std::string_view part, const Record& table, std::string_view code) {
  const std::string name = absl::StrReplaceAll(table.name, {{"_", "_0"}, {".", "_1"}});
  return fmt::format("#ifndef STELA_{0}_{1}\n#define STELA_{0}_{1}\n{2}#endif\n\n", part, name,
                     code);
}

std::string fields_struct(const Layout& layout, const Record& table) {
  std::string members;
  for (const Field& field : table.fields) {
    if (field.deprecated || field.type.kind == Kind::tag) continue;
    members += fmt::format("  {} {}{};\n", member_type(layout, field), identifier(field.name),
                           has_default(field) ? " = " + default_value(layout, field) : "{}");
  }
  return fmt::format(
      "template <>\nstruct Fields<{}> {{\n{}\n"
      "  ::stela::detail::Offset stela_pack(::stela::detail::Builder& stela_builder) const;\n}};\n",
      qualified(table.name), members);
}

/// The union's member, and its values in the order of the variant.
std::string tag_arguments(const Layout& layout, const Field& tag) {
  std::string values;
  for (const Enumerator& member : layout.enumeration(tag.type).values) {
    values += fmt::format(", {}", member.value);
  }
  return fmt::format("{}, {{{}}}", identifier((&tag + 1)->name), values.substr(2));
}

std::string packing(const Layout& layout, const Field& field) {
  if (field.type.kind == Kind::tag) {
    return fmt::format("pack_tags(stela_builder, {})", tag_arguments(layout, field));
  }
  return fmt::format("{}(stela_builder, {})",
                     field.type.kind == Kind::nested ? "pack_apart" : "pack",
                     identifier(field.name));
}

std::string adding(const Layout& layout, const Field& field) {
  if (!is_inline(field.type)) {
    return fmt::format("stela_builder.AddOffset({0}, stela_{0})", field.offset);
  }
  std::string value = identifier(field.name);
  if (field.type.kind == Kind::tag) {
    value = fmt::format("::stela::detail::tag_of({}), 0", tag_arguments(layout, field));
  } else if (has_default(field)) {
    value += ", " + default_value(layout, field);
  }
  return fmt::format("::stela::detail::put(stela_builder, {}, {})", field.offset, value);
}

std::string pack_function(const Layout& layout, const Record& table) {
  std::vector<const Field*> fields;
  std::string body;
  for (const Field& field : table.fields) {
    if (field.deprecated) continue;
    fields.push_back(&field);
    if (is_inline(field.type)) continue;
    body += fmt::format("  const auto stela_{} = ::stela::detail::{};\n", field.offset,
                        packing(layout, field));
    // Otherwise the event would be stored, and fail verification at every read.
    if (field.required && field.type.shape == Shape::single && field.type.kind != Kind::string) {
      body += fmt::format("  ::stela::detail::require(stela_{}, \"{}.{}\");\n", field.offset,
                          table.name, field.name);
    }
  }
  // The widest first, which needs the least padding.
  std::ranges::sort(fields, std::greater(), [&](const Field* field) {
    return std::pair(
        is_inline(field->type) ? layout.alignment_of(field->type) : sizeof(std::uint32_t), field);
  });
  body += "  const auto stela_start = stela_builder.StartTable();\n";
  for (const Field* field : fields) body += fmt::format("  {};\n", adding(layout, *field));
  return fmt::format(
      "inline detail::Offset Fields<{}>::stela_pack(detail::Builder& stela_builder) const {{\n"
      "{}  return stela_builder.EndTable(stela_start);\n}}\n",
      qualified(table.name), body);
}

/// A condition on `table` that spares most events the walk of `KnownValues`.
std::string surely_known(const Layout& layout, const Field& field) {
  std::string absent = fmt::format("!table.CheckField({})", field.offset);
  if (!is_scalar(field.type.kind) || field.type.shape != Shape::single) return absent;
  const Enumeration& enumeration = layout.enumeration(field.type);
  std::string values;
  for (const Enumerator& each : enumeration.values) values += fmt::format(", {}ULL", each.value);
  return fmt::format("({} || detail::{}<{}{}>(table, {}))", absent,
                     enumeration.is_flags ? "has_only_flags" : "is_one_of",
                     member_type(layout, {.type = {.kind = field.type.kind}}), values,
                     field.offset);
}

std::string traits(const DeclaredEvent& event, const Layout& layout) {
  std::size_t alignment = sizeof(std::uint32_t);
  for (const Record& record : layout.records) {
    for (const Field& field : record.fields) {
      alignment = std::max(alignment, layout.alignment_of(field.type));
    }
  }
  const KnownValues known(layout);
  std::string conditions;
  for (const Field* field : known.root_suspects()) {
    conditions += surely_known(layout, *field) + " &&\n           ";
  }
  const std::string schema = encode_schema(layout);
  return fmt::format(
      "template <>\nstruct EventTraits<{}> {{\n"
      "  static constexpr EventType type{{{}, {}U, {{\n      {}, {}}}}};\n"
      "  static constexpr const char* file_identifier = {};\n"
      "  static constexpr std::size_t alignment = {};\n"
      "  static bool has_surely_known_values([[maybe_unused]] const flatbuffers::Table& table) {{\n"
      "    return {}true;\n  }}\n}};\n\n",
      qualified(event.table), string_literal(event.type), event.version, string_literal(schema),
      schema.size(),
      layout.file_identifier.empty() ? "nullptr" : string_literal(layout.file_identifier),
      alignment, conditions);
}

}  // namespace

Result<std::string> header_for(const SchemaFile& file) {
  std::string declarations;
  std::string structs;
  std::string definitions;
  std::set<std::string> done;
  for (const DeclaredEvent& event : file.events) {
    if (event.included) continue;
    const Layout layout = STELA_TRY(file.layout_of(event.table));
    for (const std::uint32_t index : layout.inside_out()) {
      const Record& table = layout.records[index];
      if (table.is_struct || !done.insert(table.name).second) continue;
      declarations += fmt::format("template <>\nstruct Fields<{}>;\n\n", qualified(table.name));
      structs += guarded("FIELDS", table, fields_struct(layout, table));
      definitions += guarded("PACK", table, pack_function(layout, table));
    }
    definitions += traits(event, layout);
  }
  const std::filesystem::path path(file.path);
  return fmt::format(
      "// Generated by stela_add_events from {}.\n#pragma once\n\n#include <stela/typed.hpp>\n\n"
      "#include \"{}_generated.h\"\n\nnamespace stela {{\n\n{}{}{}}}  // namespace stela\n",
      path.filename().string(), path.stem().string(), declarations, structs, definitions);
}

}  // namespace stela::generator
