#include "operations/operation.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace stela {
namespace {

Result<const Operation*> checked(const Operation& operation, const Arguments& arguments) {
  const std::string known = fmt::format(" {} ", operation.parameters);
  for (const auto& [name, value] : arguments.entries()) {
    if (name.empty() || name.find(' ') != std::string::npos ||
        known.find(' ' + name + ' ') == std::string::npos) {
      return make_error(ErrorCode::bad_input, "{} has no argument {}", operation.name,
                        excerpt(name));
    }
  }
  return &operation;
}

}  // namespace

Result<const Operation*> find_operation(std::string_view name, const Arguments& arguments) {
  for (const Operations group : {backup_operations(), browse_operations(), metric_operations(),
                                 outbox_operations(), removal_operations(), store_operations()}) {
    const auto found = std::ranges::find(group, name, &Operation::name);
    if (found != group.end()) return checked(*found, arguments);
  }
  return make_error(ErrorCode::not_found, "there is no operation {}", excerpt(name));
}

}  // namespace stela
