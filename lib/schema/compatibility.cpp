#include "schema/compatibility.hpp"

#include <algorithm>
#include <deque>
#include <tuple>

#include <fmt/core.h>

namespace stela::schema {
namespace {

using enum Change::Nature;

/// Two types that describe the same bytes.
struct Pair {
  bool of_records;
  std::uint32_t before;
  std::uint32_t after;

  friend auto operator<=>(const Pair&, const Pair&) = default;
};

std::size_t id_in(const Record& record, const Field* field) { return field - record.fields.data(); }

void add_type_names(const Layout& layout, Names& names) {
  for (const Record& record : layout.records) names.insert(record.name);
  for (const Enumeration& enumeration : layout.enumerations) names.insert(enumeration.name);
}

/// Whether a schema that has the type `own` has `other` too, if only in the namespace of `own`.
bool has_both(const Names& names, const std::string& own, const std::string& other) {
  const std::string sibling = own.substr(0, own.rfind('.') + 1).append(short_name(other));
  return names.contains(other) || (sibling != own && names.contains(sibling));
}

/// Whether the field was deprecated under another name, to free its own for an appended one of
/// another kind. With the same kind, it may as well have been pushed down by an inserted field.
bool gave_up_name(const Record& before, const Field& field, const Record& after) {
  const Field* namesake = find_named(after.fields, field.name);
  if (namesake == nullptr || id_in(after, namesake) < before.fields.size()) return false;
  const Field& slot = after.fields[id_in(before, &field)];
  const bool same_kind =
      namesake->type.kind == field.type.kind && namesake->type.shape == field.type.shape;
  return slot.deprecated && !same_kind && !find_named(before.fields, slot.name);
}

class Comparison {
 public:
  Comparison(const Layout& before, const Layout& after, DeclaredTypes declared)
      : before_(before), after_(after), declared_(std::move(declared)) {
    add_type_names(before, declared_.before);
    add_type_names(after, declared_.after);
  }

  std::vector<Change> run() {
    identifiers(before_.file_identifier, after_.file_identifier);
    for (reach({true, 0, 0}); !waiting_.empty(); waiting_.pop_front()) {
      const Pair pair = waiting_.front();
      if (pair.of_records) {
        records(before_.records[pair.before], after_.records[pair.after]);
      } else {
        enumerations(before_.enumerations[pair.before], after_.enumerations[pair.after]);
      }
    }
    return std::move(changes_);
  }

  /// After `run`: whether this type of the new layout reads bytes of the old one.
  bool reached(bool is_record, std::uint32_t index) const {
    return std::ranges::any_of(seen_, [&](const Pair& pair) {
      return pair.of_records == is_record && pair.after == index;
    });
  }

 private:
  void note(std::string place, std::string what, Harm harm, Change::Nature nature = other) {
    changes_.push_back({std::move(place), std::move(what), harm, nature});
  }

  void reach(Pair pair) {
    if (seen_.insert(pair).second) waiting_.push_back(pair);
  }

  void identifiers(const std::string& before, const std::string& after) {
    if (before == after) return;
    const Harm harm = before.empty()  ? Harm::old_bytes
                      : after.empty() ? Harm::old_code
                                      : Harm::both;
    note("file_identifier", fmt::format(R"(changed from "{}" to "{}")", before, after), harm);
  }

  void type_names(const std::string& before, const std::string& after) {
    replaced_ = false;
    if (before == after) return;
    // A new name may be a copy that keeps an old version. One that was there has its own meaning.
    const bool existed = has_both(declared_.before, before, after);
    replaced_ = existed || has_both(declared_.after, after, before);
    note(before, (replaced_ ? "replaced by " : "renamed to ") + after,
         existed ? Harm::both : Harm::none);
  }

  void member_names(const std::string& place, const std::string& before, const std::string& after,
                    const std::string& new_owner) {
    if (before == after) return;
    if (replaced_) {
      note(place, fmt::format("would be read as {}.{}, of another type", new_owner, after),
           Harm::both);
    } else {
      note(place, "renamed to " + after, Harm::none, renamed);
    }
  }

  /// False if the bytes of one cannot be read as the other.
  bool types(const std::string& place, const Type& before, const Type& after) {
    const auto form = [](const Type& type) {
      return std::tuple(type.kind, type.shape, type.length, type.index.has_value());
    };
    if (form(before) == form(after)) {
      if (before.index) reach({is_record(before.kind), *before.index, *after.index});
      return true;
    }
    std::string from = before_.name_of(before);
    std::string to = after_.name_of(after);
    if (from == to && is_scalar(before.kind) && is_scalar(after.kind)) {
      from += " : " + before_.name_of({.kind = before.kind});
      to += " : " + after_.name_of({.kind = after.kind});
    }
    note(place,
         from == to ? fmt::format("{} became another kind of type", from)
                    : fmt::format("the type changed from {} to {}", from, to),
         Harm::both);
    return false;
  }

  void records(const Record& before, const Record& after) {
    type_names(before.name, after.name);
    if (before.size != after.size || before.alignment != after.alignment) {
      note(before.name,
           fmt::format("the struct changed from {} bytes aligned to {}, to {} aligned to {}",
                       before.size, before.alignment, after.size, after.alignment),
           Harm::both);
    }
    for (const Field& field : before.fields) {
      if (field.type.kind != Kind::tag) old_field(before, field, after);
    }
    for (std::size_t id = before.fields.size(); id < after.fields.size(); ++id) {
      const Field& field = after.fields[id];
      const Field* namesake = find_named(before.fields, field.name);
      const bool moved = namesake != nullptr && !gave_up_name(before, *namesake, after);
      if (field.type.kind == Kind::tag || moved) continue;
      const std::string place = after.name + "." + field.name;
      if (after.is_struct) {
        note(place, "added to a struct", Harm::both, added);
      } else if (field.required || field.key) {
        note(place, field.key ? "added as the key" : "added as required", Harm::old_bytes, added);
      } else {
        note(place, "added", Harm::none, added);
      }
    }
  }

  void old_field(const Record& before, const Field& field, const Record& after) {
    const std::string place = before.name + "." + field.name;
    const std::size_t id = id_in(before, &field);
    const Field* namesake = find_named(after.fields, field.name);
    if (namesake != nullptr && id_in(after, namesake) != id &&
        !gave_up_name(before, field, after)) {
      note(place, fmt::format("moved from id {} to id {}", id, id_in(after, namesake)), Harm::both);
    } else if (id >= after.fields.size()) {
      note(place, before.is_struct ? "removed from a struct" : "removed; deprecate it instead",
           field.required || before.is_struct ? Harm::both : Harm::old_bytes);
    } else if (namesake == nullptr && find_named(before.fields, after.fields[id].name)) {
      note(place, fmt::format("removed, and would be read as {}", after.fields[id].name),
           Harm::both);
    } else {
      member_names(place, field.name, after.fields[id].name, after.name);
      if (types(place, field.type, after.fields[id].type)) rules(place, field, after.fields[id]);
    }
  }

  void rules(const std::string& place, const Field& before, const Field& after) {
    if (before.offset != after.offset) {
      note(place, fmt::format("moved from byte {} to byte {}", before.offset, after.offset),
           Harm::both);
    }
    if (before.default_value != after.default_value || before.optional != after.optional) {
      note(place,
           fmt::format("the default changed from {} to {}", value_of(before_, before),
                       value_of(after_, after)),
           Harm::both);
    }
    if (!before.required && after.required) note(place, "became required", Harm::old_bytes);
    if (before.required && !after.required) note(place, "is no longer required", Harm::old_code);
    if (!before.key && after.key) {
      note(place, "became the key, by which stored vectors are not sorted", Harm::old_bytes);
    }
    if (before.key && !after.key) note(place, "is no longer the key", Harm::old_code);
    if (before.deprecated && !after.deprecated && before.name != after.name) {
      note(place, "is deprecated, and would be read as " + after.name, Harm::both);
    } else if (before.deprecated != after.deprecated) {
      note(place, after.deprecated ? "deprecated" : "is no longer deprecated", Harm::none);
    }
  }

  static std::string value_of(const Layout& layout, const Field& field) {
    const std::string name = spell_default(layout, field);
    const std::string number = spell(field.type.kind, field.default_value);
    return field.optional || name == number ? name : fmt::format("{} ({})", name, number);
  }

  void enumerations(const Enumeration& before, const Enumeration& after) {
    type_names(before.name, after.name);
    if (before.is_flags != after.is_flags) {
      note(before.name, after.is_flags ? "became bit flags" : "is no longer bit flags", Harm::both);
    }
    for (const Enumerator& value : before.values) old_value(before, value, after);
    for (const Enumerator& value : after.values) {
      if (before.find(value.value) == nullptr && !find_named(before.values, value.name)) {
        note(after.name + "." + value.name, "added", Harm::old_code, added);
      }
    }
  }

  void old_value(const Enumeration& before, const Enumerator& value, const Enumeration& after) {
    const std::string place = before.name + "." + value.name;
    const Enumerator* namesake = find_named(after.values, value.name);
    const Enumerator* heir = after.find(value.value);
    if (namesake != nullptr && namesake->value != value.value) {
      note(place,
           fmt::format("renumbered from {} to {}", spell(before.kind, value.value),
                       spell(after.kind, namesake->value)),
           Harm::both);
    } else if (heir == nullptr) {
      note(place, "removed", Harm::old_bytes);
    } else if (namesake == nullptr && find_named(before.values, heir->name)) {
      note(place, "removed, and would be read as " + heir->name, Harm::both);
    } else {
      if (namesake == nullptr) member_names(place, value.name, heir->name, after.name);
      types(place, value.type, heir->type);
    }
  }

  const Layout& before_;
  const Layout& after_;
  DeclaredTypes declared_;
  std::set<Pair> seen_;
  std::deque<Pair> waiting_;
  /// The pair at hand is two types, and not one that was renamed.
  bool replaced_ = false;
  std::vector<Change> changes_;
};

}  // namespace

std::vector<Change> compare(const Layout& before, const Layout& after, DeclaredTypes declared) {
  return Comparison(before, after, std::move(declared)).run();
}

Names additions(const Layout& before, const Layout& after) {
  Comparison comparison(before, after, {});
  Names places;
  for (const Change& change : comparison.run()) {
    if (change.nature == added) places.insert(change.place);
  }
  const auto add_unreached = [&](bool are_records, const auto& types, auto members) {
    for (std::uint32_t index = 0; index < types.size(); ++index) {
      if (comparison.reached(are_records, index)) continue;
      for (const auto& member : types[index].*members) {
        places.insert(types[index].name + "." + member.name);
      }
    }
  };
  add_unreached(true, after.records, &Record::fields);
  add_unreached(false, after.enumerations, &Enumeration::values);
  return places;
}

}  // namespace stela::schema
