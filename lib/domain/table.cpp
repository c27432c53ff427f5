#include <stela/domain/table.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace stela {

Error detail::unreadable_row(std::string_view table, std::string_view key) {
  return make_error(ErrorCode::unreadable,
                    "the row {} of the table {} does not have the shape of this program's type",
                    excerpt(key), excerpt(table));
}

Result<void> Unique::claim(Rows& rows, std::string_view value, std::string_view owner) const {
  const auto holder = STELA_TRY(rows.get(name, value));
  if (!holder) rows.put(name, value, owner);
  if (!holder || *holder == owner) return {};
  return make_error(ErrorCode::duplicate, "{} is taken in {}", excerpt(value), name);
}

void Unique::release(Rows& rows, std::string_view value, std::string_view owner) const {
  auto holder = rows.get(name, value);
  if (!holder) return rows.fail(std::move(holder).error());
  if (*holder == owner) rows.erase(name, value);
}

}  // namespace stela
