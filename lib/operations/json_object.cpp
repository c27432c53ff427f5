#include "operations/json_object.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json_writer.hpp"
#include "base/time_text.hpp"

namespace stela {

JsonObject& JsonObject::text(std::string_view name, std::string_view value) {
  raw(name, "");
  JsonWriter(members_).string(value);
  return *this;
}

JsonObject& JsonObject::number(std::string_view name, std::uint64_t value) {
  return raw(name, std::to_string(value));
}

JsonObject& JsonObject::flag(std::string_view name, bool value) {
  return raw(name, value ? "true" : "false");
}

JsonObject& JsonObject::time(std::string_view name, std::optional<Time> value) {
  return value ? text(name, TimeText(*value).view()) : raw(name, "null");
}

JsonObject& JsonObject::raw(std::string_view name, std::string_view json) {
  JsonWriter(members_).raw(members_.empty() ? "" : ",").string(name).raw(":").raw(json);
  return *this;
}

std::string json_list(std::span<const std::string> values) {
  return fmt::format("[{}]", fmt::join(values, ","));
}

std::string json_texts(const std::vector<std::string>& texts) {
  return json_list<std::string>(texts, [](const std::string& text) {
    std::string json;
    JsonWriter(json).string(text);
    return json;
  });
}

}  // namespace stela
