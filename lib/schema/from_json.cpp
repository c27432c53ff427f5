#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <variant>

#include <flatbuffers/flatbuffers.h>

#include "base/json_parser.hpp"
#include "base/text.hpp"
#include "schema/json.hpp"
#include "schema/json_scalars.hpp"
#include "schema/payload.hpp"

namespace stela::schema {
namespace {

using Offset = flatbuffers::Offset<void>;
/// By field id. Null counts as absent.
using Members = std::vector<std::optional<JsonValue>>;

Members members_of(const Record& record, JsonValue value) {
  simdjson::dom::object object;
  if (value.get(object) != simdjson::SUCCESS) refuse_value("an object", value);
  Members members(record.fields.size());
  for (const auto [name, member] : object) {
    const Field* field = find_named(record.fields, name);
    if (field == nullptr) {
      std::string names;
      for (const Field& each : record.fields) names += each.deprecated ? "" : ", " + each.name;
      refuse("{} has no field {}; it has{}", record.name, excerpt(name),
             names.empty() ? " none" : names.substr(1));
    }
    if (std::exchange(members[field - record.fields.data()], member)) {
      refuse("the field {} is given twice", excerpt(name));
    }
  }
  for (std::size_t id = 0; id < members.size(); ++id) {
    if (members[id] && members[id]->is_null()) members[id].reset();
    if (!members[id] && (record.is_struct || record.fields[id].required)) {
      refuse("the field \"{}\" is required", record.fields[id].name);
    }
  }
  return members;
}

std::vector<JsonValue> elements_of(JsonValue value) {
  simdjson::dom::array array;
  if (value.get(array) != simdjson::SUCCESS) refuse_value("an array", value);
  std::vector<JsonValue> elements;
  for (const JsonValue element : array) elements.push_back(element);
  return elements;
}

using Key = std::variant<std::string, std::int64_t, std::uint64_t>;

Key key_from(const Layout& layout, const Field& key, std::optional<JsonValue> value) {
  const Kind kind = key.type.kind;
  if (kind == Kind::string) return value ? string_from(*value) : "";
  const Bits bits = value ? scalar_from(layout, key.type, *value) : key.default_value;
  if (is_signed(kind)) return static_cast<std::int64_t>(bits);
  if (!is_float(kind)) return bits;
  // As integers that sort like the floats, NaN included.
  const Bits wide = bits_of(Kind::float64, float_of(kind, bits));
  return wide >> 63 != 0 ? ~wide : wide | Bits{1} << 63;
}

/// The indexes of `values` as they are stored. Generated code finds keys by bisection.
std::vector<std::size_t> stored_order(const Layout& layout, const Type& type,
                                      const std::vector<JsonValue>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  if (!is_record(type.kind) || type.shape != Shape::vector) return order;
  const Record& record = layout.record(type);
  const auto key = std::ranges::find_if(record.fields, &Field::key);
  if (key == record.fields.end()) return order;
  std::multimap<Key, std::size_t> sorted;
  for (const std::size_t index : order) {
    within(index, [&] {
      const auto member = members_of(record, values[index])[key - record.fields.begin()];
      sorted.emplace(key_from(layout, *key, member), index);
    });
  }
  order.clear();
  for (const auto& entry : sorted) order.push_back(entry.second);
  return order;
}

/// Builds one buffer.
class Builder {
 public:
  Builder(const Layout& layout, std::size_t depth) : layout_(layout), depth_(depth) {}

  std::string finish(const Record& root, JsonValue value, const std::string& identifier) && {
    builder_.Finish(table(root, value), identifier.empty() ? nullptr : identifier.c_str());
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  /// A table's field, ready to be added: the bytes of an inline value, or else an offset.
  struct Slot {
    const Field* field;
    std::size_t alignment = sizeof(Offset);
    std::string bytes{};
    Offset offset{};
  };

  Offset table(const Record& record, JsonValue value) {
    const Level level(depth_);
    if (++tables_ > max_tables) refuse("it has more tables than the limit of {}", max_tables);
    const Members members = members_of(record, value);
    std::vector<Slot> slots;
    for (std::size_t id = 0; id < members.size(); ++id) {
      const Field& field = record.fields[id];
      within(field.name, [&] {
        if (field.type.kind == Kind::union_value) {
          slots.push_back({.field = &field, .offset = unions(field, members[id - 1], members[id])});
        } else if (members[id]) {
          slots.push_back(slot(field, *members[id]));
        }
      });
    }
    // The widest first, which needs the least padding.
    std::ranges::sort(slots, std::greater(),
                      [](const Slot& slot) { return std::pair(slot.alignment, slot.field); });
    const auto start = builder_.StartTable();
    for (const Slot& slot : slots) {
      if (slot.bytes.empty()) {
        builder_.AddOffset(slot.field->offset, slot.offset);
      } else {
        builder_.TrackField(slot.field->offset, push(slot.bytes, slot.alignment).o);
      }
    }
    if (builder_.GetSize() - start > UINT16_MAX - 8) refuse("{} is too wide a table", record.name);
    return builder_.EndTable(start);
  }

  Slot slot(const Field& field, JsonValue value) {
    const Type& type = field.type;
    if (type.shape == Shape::vector) return {.field = &field, .offset = vector(type, value)};
    if (!is_inline(type)) return {.field = &field, .offset = referred(type, value)};
    const bool implied = is_scalar(type.kind) && !field.optional && !field.deprecated &&
                         scalar_from(layout_, type, value) == field.default_value;
    if (implied) return {.field = &field};
    return {&field, layout_.alignment_of(type), inline_bytes(type, {value})};
  }

  Offset push(std::string_view bytes, std::size_t alignment) {
    if (builder_.GetSize() + bytes.size() > limits::payload_bytes) refuse_size();
    builder_.PreAlign(bytes.size(), alignment);
    builder_.PushBytes(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    return builder_.GetSize();
  }

  [[noreturn]] static void refuse_size() {
    refuse("the payload would pass the limit of {} bytes", limits::payload_bytes);
  }

  std::string inline_bytes(const Type& type, const std::vector<JsonValue>& values) {
    const std::size_t size = layout_.size_of(type);
    if (size * values.size() > limits::payload_bytes) refuse_size();
    std::string bytes(size * values.size(), '\0');
    if (type.shape == Shape::single) {
      write(type, values.front(), bytes.data());
    } else {
      write_each(type, values, bytes.data());
    }
    return bytes;
  }

  void write_each(const Type& type, const std::vector<JsonValue>& values, char* out) {
    for (const std::size_t index : stored_order(layout_, type, values)) {
      within(index, [&] { write(type.element(), values[index], out); });
      out += layout_.size_of(type);
    }
  }

  void write(const Type& type, JsonValue value, char* out) {
    if (type.shape == Shape::array) {
      const std::vector<JsonValue> values = elements_of(value);
      if (values.size() != type.length) {
        refuse("expected {} elements, but found {}", type.length, values.size());
      }
      write_each(type, values, out);
    } else if (type.kind == Kind::structure) {
      const Level level(depth_);
      const Record& record = layout_.record(type);
      const Members members = members_of(record, value);
      for (std::size_t id = 0; id < members.size(); ++id) {
        const Field& field = record.fields[id];
        within(field.name, [&] { write(field.type, *members[id], out + field.offset); });
      }
    } else {
      const Bits bits = scalar_from(layout_, type, value);
      std::memcpy(out, &bits, width_of(type.kind));
    }
  }

  /// Writes a value that lies behind an offset.
  Offset referred(const Type& type, JsonValue value) {
    if (type.kind == Kind::string) return builder_.CreateString(string_from(value)).Union();
    if (type.kind == Kind::table) return table(layout_.record(type), value);
    if (type.kind == Kind::structure) {
      return push(inline_bytes(type, {value}), layout_.alignment_of(type));
    }
    const std::string nested = Builder(layout_, depth_).finish(layout_.record(type), value, {});
    return inline_vector(nested, nested.size(), max_alignment);
  }

  Offset inline_vector(std::string_view bytes, std::size_t count, std::size_t alignment) {
    push(bytes, std::max(alignment, sizeof(std::uint32_t)));
    return builder_.PushElement(static_cast<std::uint32_t>(count));
  }

  /// Unlike the builder's own, it takes null offsets, which stand for a union's NONE.
  Offset offset_vector(const std::vector<Offset>& offsets) {
    std::for_each(offsets.rbegin(), offsets.rend(), [&](Offset offset) {
      builder_.PushElement(offset.IsNull() ? 0U : builder_.ReferTo(offset.o));
    });
    return builder_.PushElement(static_cast<std::uint32_t>(offsets.size()));
  }

  Offset vector(const Type& type, JsonValue value) {
    const std::vector<JsonValue> values = elements_of(value);
    if (is_inline(type.element())) {
      return inline_vector(inline_bytes(type, values), values.size(), layout_.alignment_of(type));
    }
    std::vector<Offset> offsets;
    offsets.reserve(values.size());
    for (const std::size_t index : stored_order(layout_, type, values)) {
      offsets.push_back(within(index, [&] { return referred(type.element(), values[index]); }));
    }
    return offset_vector(offsets);
  }

  Offset unions(const Field& field, std::optional<JsonValue> tag, std::optional<JsonValue> value) {
    if (!tag && !value) return {};
    if (!tag) refuse("it needs \"{}_type\" to say what it is", field.name);
    if (field.type.shape == Shape::single) return union_member(field.type, *tag, value);
    const std::vector<JsonValue> tags = elements_of(*tag);
    const std::vector<JsonValue> values = value ? elements_of(*value) : std::vector<JsonValue>();
    if (tags.size() != values.size()) {
      refuse("it has {} values for {} types", values.size(), tags.size());
    }
    std::vector<Offset> offsets;
    offsets.reserve(tags.size());
    for (std::size_t index = 0; index < tags.size(); ++index) {
      offsets.push_back(
          within(index, [&] { return union_member(field.type, tags[index], values[index]); }));
    }
    return offset_vector(offsets);
  }

  Offset union_member(const Type& type, JsonValue tag, std::optional<JsonValue> value) {
    const Bits number = scalar_from(layout_, type, tag);
    const Enumerator& member = *layout_.enumeration(type).find(number);
    const bool has_value = value && !value->is_null();
    if (has_value == (number == 0)) {
      refuse("its type is {}, so it {} a value", member.name, has_value ? "cannot have" : "needs");
    }
    return has_value ? referred(member.type, *value) : Offset();
  }

  const Layout& layout_;
  std::size_t depth_;
  std::size_t tables_ = 0;
  flatbuffers::FlatBufferBuilder builder_;
};

}  // namespace

Result<std::string> from_json(const Layout& layout, std::string_view json) {
  simdjson::dom::parser parser;
  JsonValue root;
  if (json.size() > max_json_bytes) {
    return make_error(ErrorCode::limit_exceeded, "the JSON has {} bytes; the limit is {}",
                      json.size(), max_json_bytes);
  }
  if (parser.parse(json.data(), json.size()).get(root) != simdjson::SUCCESS) {
    STELA_TRY(JsonParser().check(json));
    if (parser.parse(with_large_integers_as_reals(json)).get(root) != simdjson::SUCCESS) {
      return make_error(ErrorCode::bad_input, "a number does not fit in 64 bits");
    }
  }
  return refusing(ErrorCode::bad_input, [&] {
    return Builder(layout, 0).finish(layout.root(), root, layout.file_identifier);
  });
}

}  // namespace stela::schema
