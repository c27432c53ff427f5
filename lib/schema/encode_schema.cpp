#include <algorithm>

#include <flatbuffers/reflection_generated.h>

#include "schema/binary_schema.hpp"

namespace stela::schema {
namespace {

using flatbuffers::Offset;

/// Each item's place among all when sorted by name, as a binary schema keeps them.
template <class Item>
std::vector<std::int32_t> ranks_of(const std::vector<Item>& items) {
  std::vector<std::int32_t> ranks;
  ranks.reserve(items.size());
  for (const Item& item : items) {
    const auto is_before = [&](const Item& other) { return other.name < item.name; };
    ranks.push_back(static_cast<std::int32_t>(std::ranges::count_if(items, is_before)));
  }
  return ranks;
}

class Encoder {
 public:
  explicit Encoder(const Layout& layout)
      : layout_(layout),
        record_ranks_(ranks_of(layout.records)),
        enumeration_ranks_(ranks_of(layout.enumerations)) {
    // The builder takes -0.0 for the default 0.0, and would drop it.
    builder_.ForceDefaults(true);
  }

  std::string encode() && {
    std::vector<Offset<reflection::Object>> objects;
    objects.reserve(layout_.records.size());
    for (const Record& each : layout_.records) objects.push_back(record(each));
    std::vector<Offset<reflection::Enum>> enums;
    enums.reserve(layout_.enumerations.size());
    for (const Enumeration& each : layout_.enumerations) enums.push_back(enumeration(each));
    const auto root = objects.front();
    reflection::FinishSchemaBuffer(
        builder_, reflection::CreateSchemaDirect(builder_, &objects, &enums,
                                                 layout_.file_identifier.c_str(), nullptr, root));
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  using Attributes = std::vector<Offset<reflection::KeyValue>>;

  Offset<reflection::Type> type(const Type& type) {
    if (type.kind == Kind::nested) {
      return reflection::CreateType(builder_, reflection::Vector, reflection::UByte);
    }
    auto base = static_cast<reflection::BaseType>(std::min(type.kind, Kind::string));
    if (type.kind == Kind::union_value) base = reflection::Union;
    if (is_record(type.kind)) base = reflection::Obj;
    const auto& ranks = is_record(type.kind) ? record_ranks_ : enumeration_ranks_;
    const std::int32_t index = type.index ? ranks[*type.index] : -1;
    if (type.shape == Shape::single) {
      return reflection::CreateType(builder_, base, reflection::None, index);
    }
    const auto outer = type.shape == Shape::vector ? reflection::Vector : reflection::Array;
    return reflection::CreateType(builder_, outer, base, index, type.length);
  }

  Offset<reflection::Field> field(const Field& field, std::size_t id) {
    Attributes attributes;
    if (field.type.kind == Kind::nested) {
      attributes.push_back(reflection::CreateKeyValueDirect(
          builder_, "nested_flatbuffer", layout_.record(field.type).name.c_str()));
    }
    const bool real = is_float(field.type.kind);
    return reflection::CreateFieldDirect(
        builder_, field.name.c_str(), type(field.type), static_cast<std::uint16_t>(id),
        field.offset, real ? 0 : static_cast<std::int64_t>(field.default_value),
        real ? float_of(field.type.kind, field.default_value) : 0, field.deprecated, field.required,
        field.key, attributes.empty() ? nullptr : &attributes, nullptr, field.optional);
  }

  Offset<reflection::Object> record(const Record& record) {
    std::vector<Offset<reflection::Field>> fields;
    fields.reserve(record.fields.size());
    for (const Field& each : record.fields) fields.push_back(field(each, fields.size()));
    return reflection::CreateObjectDirect(builder_, record.name.c_str(), &fields, record.is_struct,
                                          static_cast<std::int32_t>(record.alignment),
                                          static_cast<std::int32_t>(record.size));
  }

  Offset<reflection::Enum> enumeration(const Enumeration& enumeration) {
    std::vector<Offset<reflection::EnumVal>> values;
    for (const Enumerator& each : enumeration.values) {
      const auto name = builder_.CreateString(each.name);
      values.push_back(reflection::CreateEnumVal(
          builder_, name, static_cast<std::int64_t>(each.value), type(each.type)));
    }
    Attributes attributes;
    if (enumeration.is_flags) {
      attributes.push_back(reflection::CreateKeyValueDirect(builder_, "bit_flags", "0"));
    }
    const auto name = builder_.CreateString(enumeration.name);
    const auto listed = builder_.CreateVector(values);
    const auto underlying = type({.kind = enumeration.kind});
    return reflection::CreateEnum(builder_, name, listed, enumeration.kind == Kind::tag, underlying,
                                  builder_.CreateVector(attributes));
  }

  const Layout& layout_;
  std::vector<std::int32_t> record_ranks_;
  std::vector<std::int32_t> enumeration_ranks_;
  flatbuffers::FlatBufferBuilder builder_;
};

}  // namespace

std::string encode_schema(const Layout& layout) { return Encoder(layout).encode(); }

}  // namespace stela::schema
