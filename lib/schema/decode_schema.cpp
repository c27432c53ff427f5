#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include <absl/strings/ascii.h>
#include <flatbuffers/reflection_generated.h>

#include "base/text.hpp"
#include "schema/binary_schema.hpp"
#include "schema/refusal.hpp"

namespace stela::schema {
namespace {

/// Each declaration takes more than this, unless it is shared to make a small schema a huge one.
constexpr std::size_t bytes_per_name = 8;

template <class Declaration>
const flatbuffers::String* attribute(const Declaration& declaration, std::string_view key) {
  if (declaration.attributes() == nullptr) return nullptr;
  for (const reflection::KeyValue* pair : *declaration.attributes()) {
    if (pair->key()->string_view() == key) return pair->value() ? pair->value() : pair->key();
  }
  return nullptr;
}

template <class Item>
void check_distinct(const std::vector<Item>& items) {
  std::set<std::string_view> names;
  for (const Item& item : items) {
    if (!names.insert(item.name).second) refuse("{} is declared twice", item.name);
  }
}

void check_struct(const Layout& layout, const Record& record) {
  if (record.size == 0 || record.size > UINT16_MAX || !std::has_single_bit(record.alignment) ||
      record.alignment > max_alignment || record.size % record.alignment != 0) {
    refuse("the struct {} has an impossible size or alignment", record.name);
  }
  for (const Field& field : record.fields) {
    const std::size_t count = field.type.shape == Shape::array ? field.type.length : 1;
    if (!is_inline(field.type) || field.type.kind == Kind::tag || count == 0 ||
        field.offset + count * layout.size_of(field.type) > record.size) {
      refuse("{}.{} does not fit in its struct", record.name, field.name);
    }
  }
}

void check_table(const Record& record) {
  const std::vector<Field>& fields = record.fields;
  const auto is_union_at = [&](std::size_t tag) {
    if (tag >= fields.size() - 1 || fields[tag].type.kind != Kind::tag) return false;
    Type expected = fields[tag].type;
    expected.kind = Kind::union_value;
    return fields[tag + 1].type == expected;
  };
  for (std::size_t id = 0; id < fields.size(); ++id) {
    const Type& type = fields[id].type;
    if (fields[id].offset != 4 + 2 * id || type.shape == Shape::array ||
        (type.kind == Kind::tag && !is_union_at(id)) ||
        (type.kind == Kind::union_value && !is_union_at(id - 1))) {
      refuse("{}.{} cannot be a field of a table", record.name, fields[id].name);
    }
  }
}

/// Copies what the root reaches, and numbers it in the order in which it is reached.
class Decoder {
 public:
  Decoder(const reflection::Schema& schema, std::size_t bytes)
      : schema_(schema), names_left_(bytes / bytes_per_name) {}

  Layout decode(std::string_view root) && {
    if (root.empty() && schema_.root_table() == nullptr) refuse("it has no root type");
    const Type type = record_named(root.empty() ? schema_.root_table()->name()->str() : root, "");
    if (type.kind != Kind::table) refuse("its root type is not a table");
    while (layout_.records.size() < reached_.size()) {
      layout_.records.push_back(record(*reached_[layout_.records.size()]));
    }
    for (const Record& record : layout_.records) {
      record.is_struct ? check_struct(layout_, record) : check_table(record);
    }
    check_distinct(layout_.records);
    check_distinct(layout_.enumerations);
    layout_.file_identifier = flatbuffers::GetString(schema_.file_ident());
    if (!layout_.file_identifier.empty() && layout_.file_identifier.size() != 4) {
      refuse("its file identifier does not have four bytes");
    }
    return std::move(layout_);
  }

 private:
  /// Names go into JSON, C++ and terminals as they are.
  std::string name(const flatbuffers::String* text) {
    const std::string_view name = text->string_view();
    const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; };
    if (name.empty() || name.size() > 255 || !std::ranges::all_of(name, is_plain)) {
      refuse("{} is not a name of up to 255 letters", excerpt(name));
    }
    if (names_left_-- == 0) refuse("it declares more than it has room for");
    return std::string(name);
  }

  Record record(const reflection::Object& object) {
    Record record{.name = name(object.name()), .is_struct = object.is_struct()};
    if (record.is_struct) {
      record.size = object.bytesize();
      record.alignment = object.minalign();
    }
    std::vector<const reflection::Field*> by_id(object.fields()->size());
    for (const reflection::Field* declared : *object.fields()) {
      if (declared->id() >= by_id.size() || std::exchange(by_id[declared->id()], declared)) {
        refuse("the ids of {} are not consecutive", record.name);
      }
    }
    for (const auto* declared : by_id) record.fields.push_back(field(*declared, record));
    check_distinct(record.fields);
    return record;
  }

  Field field(const reflection::Field& declared, const Record& owner) {
    Field field{.name = name(declared.name()),
                .type = type(*declared.type()),
                .offset = declared.offset(),
                .deprecated = declared.deprecated(),
                .key = declared.key()};
    if (attribute(declared, "offset64")) refuse("{} has a 64-bit offset", field.name);
    if (const auto* nested = attribute(declared, "nested_flatbuffer")) {
      field.type = record_named(nested->string_view(), owner.name);
      if (field.type.kind != Kind::table) refuse("{} does not nest a table", field.name);
      field.type.kind = Kind::nested;
    }
    const Kind kind = field.type.kind;
    if (field.key && (field.type.shape != Shape::single || kind > Kind::string)) {
      refuse("the key {} is neither a scalar nor a string", field.name);
    }
    if (owner.is_struct || kind == Kind::tag) return field;
    if (is_scalar(kind) && field.type.shape == Shape::single) {
      field.optional = declared.optional();
      field.default_value =
          is_float(kind) ? bits_of(kind, declared.default_real()) : declared.default_integer();
    } else {
      // Generated code neither writes nor verifies a deprecated field.
      field.required = declared.required() && !field.deprecated;
    }
    return field;
  }

  Type type(const reflection::Type& declared) {
    // An int, because it may be any number.
    const int base = declared.base_type();
    if (base != reflection::Vector && base != reflection::Array) {
      return element(base, declared.index());
    }
    Type type = element(declared.element(), declared.index());
    type.shape = base == reflection::Vector ? Shape::vector : Shape::array;
    if (type.shape == Shape::array) type.length = declared.fixed_length();
    return type;
  }

  Type element(int base, std::int32_t index) {
    if (base == reflection::Obj) return record_at(index);
    const bool is_union = base == reflection::Union;
    if (!is_union && (base <= reflection::None || base > reflection::String)) {
      refuse("it uses the unknown base type {}", base);
    }
    Type type{.kind = is_union ? Kind::union_value : static_cast<Kind>(base)};
    if (index < 0 && !is_union && type.kind != Kind::tag) return type;
    type.index = enumeration_at(index);
    if (layout_.enumeration(type).kind != (is_union ? Kind::tag : type.kind)) {
      refuse("a field does not have the type of {}", layout_.enumeration(type).name);
    }
    return type;
  }

  Type record_at(std::uint32_t index) {
    if (index >= schema_.objects()->size()) refuse("it refers to a table that it lacks");
    const reflection::Object* object = schema_.objects()->Get(index);
    const auto [entry, is_new] = records_.try_emplace(index, reached_.size());
    if (is_new) reached_.push_back(object);
    if (reached_.size() > max_records) refuse("it has more than {} tables", max_records);
    return {.kind = object->is_struct() ? Kind::structure : Kind::table, .index = entry->second};
  }

  /// Looks outward from the namespace of `user`.
  Type record_named(std::string_view name, std::string_view user) {
    if (indexes_.empty()) {
      for (std::uint32_t index = 0; index < schema_.objects()->size(); ++index) {
        indexes_.emplace(schema_.objects()->Get(index)->name()->string_view(), index);
      }
    }
    while (true) {
      const std::string_view scope = user.substr(0, user.rfind('.') + 1);
      const auto found = indexes_.find(fmt::format("{}{}", scope, name));
      if (found != indexes_.end()) return record_at(found->second);
      if (scope.empty()) refuse("it has no table {}", excerpt(name));
      user = scope.substr(0, scope.size() - 1);
    }
  }

  std::uint32_t enumeration_at(std::uint32_t index) {
    if (index >= schema_.enums()->size()) refuse("it refers to an enum that it lacks");
    const auto [entry, is_new] = enumerations_.try_emplace(index, layout_.enumerations.size());
    if (is_new) layout_.enumerations.push_back(enumeration(*schema_.enums()->Get(index)));
    return entry->second;
  }

  Enumeration enumeration(const reflection::Enum& declared) {
    Enumeration result{.name = name(declared.name()),
                       .kind = static_cast<Kind>(declared.underlying_type()->base_type()),
                       .is_flags = attribute(declared, "bit_flags") != nullptr};
    if (result.kind < Kind::tag || result.kind > Kind::uint64 ||
        declared.is_union() != (result.kind == Kind::tag) ||
        (declared.is_union() && result.is_flags)) {
      refuse("{} has an underlying type that is not supported", result.name);
    }
    for (const reflection::EnumVal* value : *declared.values()) {
      result.values.push_back({name(value->name()), static_cast<Bits>(value->value())});
      if (declared.is_union() && value->value() != 0) result.values.back().type = member(*value);
    }
    check_distinct(result.values);
    return result;
  }

  Type member(const reflection::EnumVal& value) {
    const reflection::Type* type = value.union_type();
    if (type != nullptr && value.value() > 0 && value.value() <= UINT8_MAX) {
      if (type->base_type() == reflection::String) return {.kind = Kind::string};
      if (type->base_type() == reflection::Obj) return record_at(type->index());
    }
    refuse("{} cannot be a member of a union", value.name()->str());
  }

  const reflection::Schema& schema_;
  Layout layout_;
  std::vector<const reflection::Object*> reached_;
  /// From the schema's indexes to the layout's.
  std::map<std::uint32_t, std::uint32_t> records_;
  std::map<std::uint32_t, std::uint32_t> enumerations_;
  std::map<std::string_view, std::uint32_t> indexes_;
  std::size_t names_left_;
};

Layout decode(std::string_view bytes, std::string_view root) {
  if (bytes.size() > max_schema_bytes) refuse("it has more than {} bytes", max_schema_bytes);
  const std::vector<std::uint8_t> aligned(bytes.begin(), bytes.end());
  flatbuffers::Verifier verifier(aligned.data(), aligned.size());
  if (!reflection::VerifySchemaBuffer(verifier)) refuse("it is not a binary schema");
  const reflection::Schema& schema = *reflection::GetSchema(aligned.data());
  if ((schema.advanced_features() & reflection::DefaultVectorsAndStrings) != 0) {
    refuse("it gives a string or a vector a default, which a binary schema cannot record");
  }
  return Decoder(schema, bytes.size()).decode(root);
}

}  // namespace

Result<Layout> decode_schema(std::string_view bytes, std::string_view root) {
  auto layout = refusing(ErrorCode::bad_input, [&] { return decode(bytes, root); });
  if (!layout) return located("the schema cannot be used", layout.error());
  return layout;
}

}  // namespace stela::schema
