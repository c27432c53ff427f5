#pragma once

#include <algorithm>
#include <span>
#include <string>

#include <stela/base/event.hpp>

namespace stela {

/// Whether the event has any of `types`, if there are some, and all of `tags`.
inline bool has_type_and_tags(const EventView& event, std::span<const std::string> types,
                              std::span<const std::string> tags) {
  const auto has_tag = [&](const std::string& tag) {
    return std::ranges::find(event.tags, tag) != event.tags.end();
  };
  return (types.empty() || std::ranges::find(types, event.type) != types.end()) &&
         std::ranges::all_of(tags, has_tag);
}

}  // namespace stela
