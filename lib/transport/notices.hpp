#pragma once

#include <string>
#include <string_view>

#include <stela/base/event.hpp>

// A notice travels in an event's place, with its stream and version, to tell followers what became
// of it. Its type says what, and its id derives from the event's.
namespace stela {

/// The attribute that chooses a partition, in place of the stream.
inline constexpr std::string_view partition_key_attribute = "partitionkey";

/// Of the original it has only the id, type, time, source and partition key.
Event notice_for(const EventView& original, std::string_view notice_type);

bool is_notice(const EventView& event);

/// Whether `notice` is one, and is about `original`.
bool stands_for(const EventView& notice, const EventView& original);

}  // namespace stela
