#include "schema/json_scalars.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include "base/strings.hpp"
#include "base/text.hpp"
#include "schema/refusal.hpp"

namespace stela::schema {
namespace {

Bits integer_from(Kind kind, JsonValue value) {
  const Bits highest = UINT64_MAX >> (64 - 8 * width_of(kind) + (is_signed(kind) ? 1 : 0));
  const std::int64_t lowest = is_signed(kind) ? static_cast<std::int64_t>(~highest) : 0;
  if (std::uint64_t number = 0; value.get(number) == simdjson::SUCCESS) {
    if (number <= highest) return number;
  } else if (std::int64_t negative = 0; value.get(negative) == simdjson::SUCCESS) {
    if (negative >= lowest) return negative;
  }
  refuse_value(fmt::format("an integer from {} to {}", lowest, highest), value);
}

Bits real_from(Kind kind, JsonValue value) {
  using Limits = std::numeric_limits<double>;
  if (std::string_view word; value.get(word) == simdjson::SUCCESS) {
    if (word == "NaN") return bits_of(kind, Limits::quiet_NaN());
    if (word == "Infinity") return bits_of(kind, Limits::infinity());
    if (word == "-Infinity") return bits_of(kind, -Limits::infinity());
  }
  double number = 0;
  if (value.get(number) != simdjson::SUCCESS) refuse_value("a number", value);
  if (kind == Kind::float64) return bits_of(kind, number);
  // From the digits, because rounding the double would round twice.
  const auto narrow = parse_number<float>(fmt::format("{}", number));
  if (!narrow) refuse_value("a number within the range of a float", value);
  return bits_of(kind, *narrow);
}

Bits value_named(const Enumeration& enumeration, std::string_view name) {
  if (const Enumerator* named = find_named(enumeration.values, name)) return named->value;
  std::string names;
  for (const Enumerator& each : enumeration.values) names += ", " + each.name;
  refuse("{} has no value {}; it has{}", enumeration.name, excerpt(name), names.erase(0, 1));
}

Bits enumerator_from(const Enumeration& enumeration, JsonValue value) {
  std::string_view text;
  if (value.get(text) != simdjson::SUCCESS) {
    if (!value.is_number()) refuse_value("a value of " + enumeration.name, value);
    const Bits number = integer_from(enumeration.kind, value);
    if (enumeration.knows(number)) return number;
    refuse("{} has no value {}", enumeration.name, spell(enumeration.kind, number));
  }
  if (!enumeration.is_flags) return value_named(enumeration, text);
  Bits flags = 0;
  for (const auto name : absl::StrSplit(to_absl(text), ' ', absl::SkipEmpty())) {
    flags |= value_named(enumeration, {name.data(), name.size()});
  }
  return flags;
}

}  // namespace

void refuse_value(std::string_view expected, JsonValue found) {
  std::string_view text;
  const std::string what = found.is_object()                      ? "an object"
                           : found.is_array()                     ? "an array"
                           : found.get(text) == simdjson::SUCCESS ? excerpt(text)
                                                                  : simdjson::minify(found);
  refuse("expected {}, but found {}", expected, what);
}

Bits scalar_from(const Layout& layout, const Type& type, JsonValue value) {
  if (type.index) return enumerator_from(layout.enumeration(type), value);
  if (is_float(type.kind)) return real_from(type.kind, value);
  if (type.kind != Kind::boolean) return integer_from(type.kind, value);
  bool flag = false;
  if (value.get(flag) != simdjson::SUCCESS) refuse_value("true or false", value);
  return flag ? 1 : 0;
}

std::string string_from(JsonValue value) {
  std::string_view text;
  if (value.get(text) == simdjson::SUCCESS) return std::string(text);
  simdjson::dom::object wrapper;
  std::string bytes;
  if (value.get(wrapper) == simdjson::SUCCESS && wrapper.size() == 1 &&
      wrapper["base64"].get(text) == simdjson::SUCCESS &&
      absl::Base64Unescape(to_absl(text), &bytes)) {
    return bytes;
  }
  refuse_value("a string", value);
}

std::string with_large_integers_as_reals(std::string_view json) {
  std::string out;
  while (!json.empty()) {
    std::size_t size = 1;
    if (json.front() == '"') {
      while (json[size] != '"') size += json[size] == '\\' ? 2 : 1;
      ++size;
    } else {
      size = std::max(size, json.find_first_not_of("+-.0123456789Ee"));
    }
    const std::string_view token = json.substr(0, size);
    json.remove_prefix(token.size());
    out += token;
    if (token.find_first_not_of("-0123456789") == std::string_view::npos &&
        !parse_number<std::int64_t>(token) && !parse_number<std::uint64_t>(token)) {
      out += ".0";
    }
  }
  return out;
}

}  // namespace stela::schema
