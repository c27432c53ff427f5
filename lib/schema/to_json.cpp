#include <array>
#include <charconv>
#include <cmath>

#include <absl/strings/escaping.h>

#include "base/errors.hpp"
#include "base/json_parser.hpp"
#include "base/json_writer.hpp"
#include "base/strings.hpp"
#include "schema/json.hpp"
#include "schema/known_values.hpp"
#include "schema/payload.hpp"

namespace stela::schema {
namespace {

class Renderer {
 public:
  Renderer(const Layout& layout, std::string_view payload, std::string& out, bool strict = false)
      : layout_(layout),
        payload_(payload),
        out_(out),
        start_(out.size()),
        json_(out),
        strict_(strict) {}

  void render() {
    const std::string& identifier = layout_.file_identifier;
    if (!identifier.empty() && payload_.slice(4, 4) != identifier) {
      refuse("it lacks the schema's file identifier");
    }
    table(layout_.root(), 0);
    spend(0);
  }

 private:
  /// Absent fields write nothing, so steps are bounded as well as bytes.
  void spend(std::size_t steps) {
    steps_ += steps;
    if (steps_ > max_json_bytes || out_.size() - start_ > max_json_bytes) [[unlikely]] {
      refuse("as JSON it would pass the limit of {} bytes", max_json_bytes);
    }
  }

  /// What FlatBuffers' verifier asks of a table's field, and rendering does not need.
  void check_field(const Type& type, std::size_t place) const {
    check_aligned(place, is_inline(type) ? layout_.alignment_of(type) : sizeof(std::uint32_t));
    if (type.shape == Shape::vector) check_aligned(payload_.follow(place), sizeof(std::uint32_t));
  }

  /// The same of a table, string or nested buffer.
  void check_referred(Kind kind, std::size_t place) const {
    const std::size_t start = payload_.follow(place);
    check_aligned(start, sizeof(std::uint32_t));
    if (kind == Kind::table) {
      check_aligned(start - payload_.number<std::int32_t>(start), sizeof(std::uint16_t));
      check_aligned(payload_.table(place).vtable.size(), sizeof(std::uint16_t));
    } else if (kind == Kind::string) {
      const Payload::Elements bytes = payload_.vector(place, 1);
      if (payload_.number<std::uint8_t>(bytes[bytes.count]) != 0) refuse("it has no terminator");
    }
  }

  static void check_aligned(std::size_t place, std::size_t alignment) {
    if (place % alignment != 0) refuse("it is not aligned to {} bytes", alignment);
  }

  void member(const Field& field, bool& first) {
    json_.raw(std::exchange(first, false) ? "\"" : ",\"").raw(field.name).raw("\":");
  }

  void table(const Record& record, std::size_t place) {
    const Level level(depth_);
    spend(record.fields.size() + 1);
    if (strict_) check_referred(Kind::table, place);
    const Payload::Table table = payload_.table(place);
    json_.raw("{");
    bool first = true;
    for (const Field& field : record.fields) {
      within(field.name, [&] { table_field(table, field, first); });
    }
    json_.raw("}");
  }

  void table_field(const Payload::Table& table, const Field& field, bool& first) {
    const Type& type = field.type;
    const std::size_t place = table.place_of(field);
    if (place == 0) {
      if (field.required) refuse("it is required, and missing");
      if (field.deprecated || !is_scalar(type.kind) || type.kind == Kind::tag ||
          type.shape != Shape::single) {
        return;
      }
    }
    if (strict_ && place != 0) check_field(type, place);
    member(field, first);
    if (place == 0) {
      field.optional ? void(json_.raw("null")) : scalar(type, field.default_value);
    } else if (type.kind == Kind::union_value) {
      unions(type, place, tag_place(table, field));
    } else {
      value(type, place);
    }
  }

  void structure(const Record& record, std::size_t place) {
    const Level level(depth_);
    spend(1);
    json_.raw("{");
    bool first = true;
    for (const Field& field : record.fields) {
      member(field, first);
      value(field.type, place + field.offset);
    }
    json_.raw("}");
  }

  template <class Write>
  void list(std::size_t count, Write write) {
    json_.raw("[");
    for (std::size_t index = 0; index < count; ++index) {
      if (index != 0) json_.raw(",");
      spend(1);
      within(index, [&] { write(index); });
    }
    json_.raw("]");
  }

  void value(const Type& type, std::size_t place) {
    if (type.shape == Shape::single) return element(type, place);
    const Payload::Elements elements = payload_.elements(layout_, type, place);
    list(elements.count, [&](std::size_t index) { element(type, elements[index]); });
  }

  void element(const Type& type, std::size_t place) {
    if (strict_ && (type.kind == Kind::string || type.kind == Kind::nested)) {
      check_referred(type.kind, place);
    }
    switch (type.kind) {
      case Kind::string: return string(payload_.string(place));
      case Kind::table: return table(layout_.record(type), place);
      case Kind::structure: return structure(layout_.record(type), place);
      case Kind::nested: {
        const Payload outer = std::exchange(payload_, Payload(payload_.string(place)));
        table(layout_.record(type), 0);
        payload_ = outer;
        return;
      }
      default: return scalar(type, payload_.scalar(type.kind, place));
    }
  }

  void unions(const Type& type, std::size_t place, std::size_t tags_place) {
    if (type.shape == Shape::single) return union_member(type, place, tags_place);
    const Payload::Elements values = payload_.elements(layout_, type, place);
    if (tags_place == 0 || payload_.vector(tags_place, 1).count != values.count) {
      refuse("it does not have a type for each value");
    }
    const Payload::Elements tags = payload_.vector(tags_place, 1);
    list(values.count, [&](std::size_t index) { union_member(type, values[index], tags[index]); });
  }

  void union_member(const Type& type, std::size_t place, std::size_t tag_place) {
    const Bits tag = tag_place == 0 ? 0 : payload_.scalar(Kind::tag, tag_place);
    if (tag == 0) return void(json_.raw("null"));
    const Enumerator* member = layout_.enumeration(type).find(tag);
    if (member == nullptr) refuse("{} has no value {}", layout_.enumeration(type).name, tag);
    element(member->type, member->type.kind == Kind::structure ? payload_.follow(place) : place);
  }

  void string(std::string_view text) {
    spend(1);
    if (is_utf8(text)) {
      json_.string(text);
    } else {
      json_.raw(R"({"base64":")").raw(absl::Base64Escape(to_absl(text))).raw("\"}");
    }
  }

  void scalar(const Type& type, Bits bits) {
    if (type.index && enumerator(layout_.enumeration(type), bits)) return;
    if (type.kind == Kind::boolean) {
      json_.raw(bits != 0 ? "true" : "false");
    } else if (type.kind == Kind::float32) {
      real(static_cast<float>(float_of(type.kind, bits)));
    } else if (type.kind == Kind::float64) {
      real(float_of(type.kind, bits));
    } else if (is_signed(type.kind) && static_cast<std::int64_t>(bits) < 0) {
      json_.raw("-").number(0 - bits);
    } else {
      json_.number(bits);
    }
  }

  /// False if the value has no name.
  bool enumerator(const Enumeration& enumeration, Bits bits) {
    spend(enumeration.values.size() / 16);
    if (!enumeration.is_flags) {
      const Enumerator* named = enumeration.find(bits);
      if (named != nullptr) json_.raw("\"").raw(named->name).raw("\"");
      return named != nullptr;
    }
    if (!enumeration.knows(bits)) return false;
    json_.raw("\"");
    bool first = true;
    for (const Enumerator& flag : enumeration.values) {
      if ((bits & flag.value) != 0)
        json_.raw(std::exchange(first, false) ? "" : " ").raw(flag.name);
    }
    json_.raw("\"");
    return true;
  }

  template <class Real>
  void real(Real number) {
    if (std::isnan(number)) return void(json_.raw(R"("NaN")"));
    if (std::isinf(number)) return void(json_.raw(number < 0 ? R"("-Infinity")" : R"("Infinity")"));
    std::array<char, 32> room;
    const std::string_view digits(room.data(), std::to_chars(room.begin(), room.end(), number).ptr);
    json_.raw(digits);
    // Read as an integer, -0 would lose its sign and a large number overflow.
    if (digits.find_first_of(".e") == std::string_view::npos) json_.raw(".0");
  }

  const Layout& layout_;
  Payload payload_;
  const std::string& out_;
  std::size_t start_;
  JsonWriter json_;
  bool strict_;
  std::size_t depth_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace

Result<void> to_json(const Layout& layout, std::string_view payload, std::string& out) {
  const std::size_t start = out.size();
  auto rendered = refusing(ErrorCode::unreadable, [&] { Renderer(layout, payload, out).render(); });
  if (!rendered) out.resize(start);
  return rendered;
}

Result<void> verify(const Layout& layout, std::string_view payload) {
  std::string json;
  STELA_TRY(
      refusing(ErrorCode::unreadable, [&] { Renderer(layout, payload, json, true).render(); }));
  return KnownValues(layout).check(payload);
}

}  // namespace stela::schema
