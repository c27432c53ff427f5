#include "store/read/query.hpp"

#include <stela/store/read.hpp>

namespace stela {

bool Query::matches(const EventView& event) const {
  return items.empty() || std::ranges::any_of(items, [&](const QueryItem& item) {
           return has_type_and_tags(event, item.types, item.tags);
         });
}

}  // namespace stela
