#include "operations/arguments.hpp"

#include <ranges>

namespace stela {

Arguments& Arguments::add(std::string name, std::string value) {
  entries_.emplace_back(std::move(name), std::move(value));
  return *this;
}

std::optional<std::string> Arguments::text(std::string_view name) const {
  for (const auto& [given, value] : std::views::reverse(entries_)) {
    if (given == name) return value;
  }
  return std::nullopt;
}

Result<std::string> Arguments::required(std::string_view name) const {
  if (std::optional<std::string> value = text(name)) return std::move(*value);
  return make_error(ErrorCode::bad_input, "the argument {} is missing", name);
}

}  // namespace stela
