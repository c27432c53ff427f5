#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "operations/argument_kinds.hpp"

namespace stela {

/// What an operator asks of an operation: texts by name, as a command line or a URL has them. A
/// name may be repeated.
class Arguments {
 public:
  using Entry = std::pair<std::string, std::string>;

  Arguments& add(std::string name, std::string value);
  const std::vector<Entry>& entries() const { return entries_; }

  /// The last value of that name.
  std::optional<std::string> text(std::string_view name) const;
  Result<std::string> required(std::string_view name) const;
  /// Whether it is "true".
  bool flag(std::string_view name) const { return text(name) == "true"; }

  /// Each value of that name, read by one of the `argument` kinds.
  template <class T>
  Result<std::vector<T>> all(std::string_view name, Result<T> (*kind)(const std::string&)) const {
    std::vector<T> values;
    for (const auto& [given, text] : entries_) {
      if (given != name) continue;
      Result<T> value = kind(text);
      if (!value) return located(name, std::move(value).error());
      values.push_back(*std::move(value));
    }
    return values;
  }

  template <class T>
  Result<std::optional<T>> get(std::string_view name, Result<T> (*kind)(const std::string&)) const {
    std::vector<T> values = STELA_TRY(all(name, kind));
    return values.empty() ? std::nullopt : std::optional(std::move(values.back()));
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace stela
