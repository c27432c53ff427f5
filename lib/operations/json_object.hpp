#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/types.hpp>

namespace stela {

/// Builds one line of a report, member by member.
class JsonObject {
 public:
  JsonObject& text(std::string_view name, std::string_view value);
  JsonObject& number(std::string_view name, std::uint64_t value);
  JsonObject& flag(std::string_view name, bool value);
  /// RFC 3339, or null.
  JsonObject& time(std::string_view name, std::optional<Time> value);
  JsonObject& raw(std::string_view name, std::string_view json);

  std::string str() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

/// An array of values that are JSON already.
std::string json_list(std::span<const std::string> values);

template <class Item>
std::string json_list(const std::vector<Item>& items, std::string (*json_of)(const Item&)) {
  std::vector<std::string> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(json_of(item));
  return json_list(values);
}

/// An array of strings.
std::string json_texts(const std::vector<std::string>& texts);

}  // namespace stela
