#include "schema/known_values.hpp"

#include <algorithm>

#include "schema/payload.hpp"

namespace stela::schema {

class KnownValues::Walk {
 public:
  Walk(const KnownValues& known, std::string_view payload)
      : layout_(known.layout_), known_(known), payload_(payload) {}

  void table(std::uint32_t record, std::size_t place) const {
    const Payload::Table table = payload_.table(place);
    for (const Field* field : known_.suspects_[record]) {
      const std::size_t found = table.place_of(*field);
      if (found == 0) continue;
      within(field->name, [&] {
        const bool is_union = field->type.kind == Kind::union_value;
        is_union ? unions(field->type, found, tag_place(table, *field)) : value(field->type, found);
      });
    }
  }

 private:
  void value(const Type& type, std::size_t place) const {
    if (type.shape == Shape::single) return element(type, place);
    const Payload::Elements elements = payload_.elements(layout_, type, place);
    for (std::size_t index = 0; index < elements.count; ++index) {
      within(index, [&] { element(type, elements[index]); });
    }
  }

  [[gnu::always_inline]] void element(const Type& type, std::size_t place) const {
    if (!is_scalar(type.kind)) return record(type, place);
    const Bits bits = payload_.scalar(type.kind, place);
    const Enumeration& enumeration = layout_.enumeration(type);
    if (!enumeration.knows(bits)) {
      refuse("this program's {} has no value {}", enumeration.name, spell(type.kind, bits));
    }
  }

  void record(const Type& type, std::size_t place) const {
    if (type.kind == Kind::table) return table(*type.index, place);
    if (type.kind == Kind::nested)
      return Walk(known_, payload_.string(place)).table(*type.index, 0);
    for (const Field* field : known_.suspects_[*type.index]) {
      within(field->name, [&] { value(field->type, place + field->offset); });
    }
  }

  /// The tags are a field of their own, and have been checked.
  void unions(const Type& type, std::size_t place, std::size_t tags_place) const {
    if (tags_place == 0) return;
    if (type.shape == Shape::single) return member(type, place, tags_place);
    const Payload::Elements values = payload_.elements(layout_, type, place);
    const Payload::Elements tags = payload_.vector(tags_place, 1);
    for (std::size_t index = 0; index < std::min(values.count, tags.count); ++index) {
      within(index, [&] { member(type, values[index], tags[index]); });
    }
  }

  void member(const Type& type, std::size_t place, std::size_t tag_place) const {
    const Enumerator* held = layout_.enumeration(type).find(payload_.scalar(Kind::tag, tag_place));
    if (held == nullptr || !is_record(held->type.kind)) return;
    record(held->type, held->type.kind == Kind::structure ? payload_.follow(place) : place);
  }

  const Layout& layout_;
  const KnownValues& known_;
  Payload payload_;
};

KnownValues::KnownValues(Layout layout)
    : layout_(std::move(layout)), suspects_(layout_.records.size()) {
  std::vector<bool> examined(suspects_.size());
  // A record that has not been examined yet is part of a cycle.
  const auto is_suspect_record = [&](const Type& type) {
    return is_record(type.kind) && (!examined[*type.index] || !suspects_[*type.index].empty());
  };
  const auto is_suspect = [&](const Type& type) {
    if (is_scalar(type.kind)) return type.index.has_value();
    if (type.kind != Kind::union_value) return is_suspect_record(type);
    return std::ranges::any_of(layout_.enumeration(type).values, is_suspect_record,
                               &Enumerator::type);
  };
  for (const std::uint32_t record : layout_.inside_out()) {
    for (const Field& field : layout_.records[record].fields) {
      if (!field.deprecated && is_suspect(field.type)) suspects_[record].push_back(&field);
    }
    examined[record] = true;
  }
}

Result<void> KnownValues::check(std::string_view payload) const {
  return refusing(ErrorCode::unreadable, [&] { Walk(*this, payload).table(0, 0); });
}

}  // namespace stela::schema
