#pragma once

#include <string>

#include <stela/base/event.hpp>

namespace stela {

/// Appends `event` as one CloudEvents 1.0 JSON object, without a newline. Thread-safe.
///
/// The result is one line of valid JSON whatever the event holds. A JSON payload keeps its bytes,
/// unless it spans lines and so loses its white space. A payload that is not what its content type
/// claims goes in `data_base64`.
void write_cloudevent(std::string& out, const EventView& event);

}  // namespace stela
