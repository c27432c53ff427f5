#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <stela/base/event.hpp>

#include "base/errors.hpp"

namespace stela::schema {

/// An error that names the event.
inline Error unreadable(const EventView& event, std::string_view reason) {
  return make_error(ErrorCode::unreadable,
                    "cannot read {} version {} (event {} of {}, at position {}): {}", event.type,
                    event.schema_version, event.version, event.stream, event.position, reason);
}

/// Whether `error` is from `unreadable`, for this event.
inline bool is_about(const Error& error, const EventView& event) {
  return error.message.starts_with(unreadable(event, "").message);
}

/// Whether it tells that the stream is not as it was written, so that a fold would be wrong.
inline bool is_placeholder(const EventView& event) {
  return event.type.starts_with("stela.") &&
         (event.type == skipped_type || event.type == erased_type || event.type == erasure_type);
}

/// For an event that is not of a version that the reader takes. `newest` is the highest version of
/// its type that the reader knows.
inline Error wrong_version(const EventView& event, std::optional<std::uint32_t> newest) {
  if (event.type == erased_type || event.type == erasure_type) {
    return {ErrorCode::removed, unreadable(event, "events of its stream have been erased").message};
  }
  if (event.type == skipped_type) {
    return unreadable(event, "it stands for an event that was skipped on its way to this follower");
  }
  if (!newest) return unreadable(event, "this program does not know the type");
  if (event.schema_version > *newest) {
    return unreadable(event, fmt::format("this program knows it only up to version {}", *newest));
  }
  return unreadable(event, fmt::format("no upcaster leads on from version {}; this program knows "
                                       "the type up to version {}",
                                       event.schema_version, *newest));
}

}  // namespace stela::schema
