#pragma once

#include <string_view>

#include <stela/context.hpp>
#include <stela/event.hpp>
#include <stela/result.hpp>

// What the store accepts, which is what can be published as a valid CloudEvent.
namespace stela {

/// The CloudEvents extension that carries an event's tags.
inline constexpr std::string_view tags_attribute = "stelatags";

/// Not empty, within `limits::name_bytes`, UTF-8, and without control characters. `what` names it
/// in the error.
Result<void> check_name(std::string_view what, std::string_view name);

Result<void> check_event(const Event& event);

Result<void> check_context(const Context& context);

}  // namespace stela
