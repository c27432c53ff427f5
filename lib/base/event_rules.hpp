#pragma once

#include <string_view>

#include <stela/base/context.hpp>
#include <stela/base/event.hpp>
#include <stela/base/result.hpp>

// What the store accepts, which is what can be published as a valid CloudEvent.
namespace stela {

/// The CloudEvents extension that carries an event's tags.
inline constexpr std::string_view tags_attribute = "stelatags";
/// Those with which an export carries the bytes of a payload that it shows as JSON, and schemas.
inline constexpr std::string_view bytes_attribute = "steladata";
inline constexpr std::string_view schemas_attribute = "stelaschema";
/// The one that names the store which sent an event, as "ID/EPOCH" or "ID/EPOCH@FORKED_AFTER".
inline constexpr std::string_view sender_attribute = "stelastore";

/// Not empty, within `limits::name_bytes`, UTF-8, and without control characters. `what` names it
/// in the error.
Result<void> check_name(std::string_view what, std::string_view name);

Result<void> check_event(const Event& event);

Result<void> check_context(const Context& context);
Result<void> check_context(const ContextView& context);

}  // namespace stela
