#pragma once

#include <string>
#include <string_view>

#include <stela/base/event.hpp>

namespace stela {

/// The public `write_cloudevent`, with `sender` as the extension `sender_attribute` unless it is
/// empty.
void write_cloudevent(std::string& out, const EventView& event, std::string_view sender);

}  // namespace stela
