#include "schema/schema_text.hpp"

#include <algorithm>
#include <bit>

#include <absl/strings/escaping.h>
#include <fmt/core.h>

namespace stela::schema {
namespace {

class Printer {
 public:
  explicit Printer(const Layout& layout) : layout_(layout) {}

  std::string print() && {
    // Enums and structs must be declared before their use, and a union after its structs.
    enumerations(false);
    records(true);
    enumerations(true);
    records(false);
    if (!layout_.file_identifier.empty()) {
      text_ += fmt::format("file_identifier \"{}\";\n", absl::CHexEscape(layout_.file_identifier));
    }
    return text_ + fmt::format("root_type {};\n", short_name(layout_.root().name));
  }

 private:
  void declare(std::string_view keyword, std::string_view name) {
    const std::string_view scope = name.substr(0, name.size() - short_name(name).size());
    if (scope != scope_)
      text_ += fmt::format("namespace {};\n\n", scope.substr(0, scope.size() - 1));
    scope_ = scope;
    text_ += fmt::format("{} {}", keyword, short_name(name));
  }

  void enumerations(bool unions) {
    for (const Enumeration& enumeration : layout_.enumerations) {
      if ((enumeration.kind == Kind::tag) != unions) continue;
      declare(unions ? "union" : "enum", enumeration.name);
      if (!unions) text_ += " : " + layout_.name_of({.kind = enumeration.kind});
      text_ += enumeration.is_flags ? " (bit_flags) {\n" : " {\n";
      for (const auto& [name, value, type] : enumeration.values) {
        if (unions && value == 0) continue;
        const Bits number = enumeration.is_flags ? std::countr_zero(value) : value;
        text_ += fmt::format("  {}{} = {},\n", name, unions ? ": " + layout_.name_of(type) : "",
                             spell(enumeration.kind, number));
      }
      text_ += "}\n\n";
    }
  }

  void records(bool structs) {
    for (const std::uint32_t index : layout_.inside_out()) {
      const Record& record = layout_.records[index];
      if (record.is_struct != structs) continue;
      declare(structs ? "struct" : "table", record.name);
      const auto needs_less = [&](const Field& field) {
        return layout_.alignment_of(field.type) < record.alignment;
      };
      if (structs && std::ranges::all_of(record.fields, needs_less)) {
        text_ += fmt::format(" (force_align: {})", record.alignment);
      }
      text_ += " {\n";
      for (const Field& each : record.fields) {
        if (each.type.kind != Kind::tag) field(each);
      }
      text_ += "}\n\n";
    }
  }

  void field(const Field& field) {
    const bool nested = field.type.kind == Kind::nested;
    text_ += fmt::format("  {}: {}", field.name, nested ? "[ubyte]" : layout_.name_of(field.type));
    if (field.optional || field.default_value != 0) text_ += " = " + spell_default(layout_, field);
    std::string attributes;
    if (field.required) attributes += ", required";
    if (field.deprecated) attributes += ", deprecated";
    if (field.key) attributes += ", key";
    if (nested) {
      attributes += fmt::format(", nested_flatbuffer: \"{}\"", layout_.record(field.type).name);
    }
    text_ += attributes.empty() ? ";\n" : fmt::format(" ({});\n", attributes.substr(2));
  }

  const Layout& layout_;
  std::string text_;
  /// The current namespace, with its last dot.
  std::string_view scope_;
};

}  // namespace

std::string to_fbs(const Layout& layout) { return Printer(layout).print(); }

}  // namespace stela::schema
