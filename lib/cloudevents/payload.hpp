#pragma once

#include <string_view>

#include <stela/base/event.hpp>

#include "base/json_writer.hpp"

namespace stela {

/// What `DataForm::automatic` means for a media type: never `automatic` itself.
DataForm form_of(std::string_view content_type);

bool spans_lines(std::string_view text);

/// Writes a comma and the `data` or `data_base64` member, or nothing if there is no payload.
void write_payload(JsonWriter& json, const EventView& event);

/// Whether the events say the same once written as JSON, which may respace or requote a payload.
bool same_published_content(EventView left, EventView right);

}  // namespace stela
