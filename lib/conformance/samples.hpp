#pragma once

#include <string>
#include <string_view>

#include <stela/base/event.hpp>
#include <stela/store/commit.hpp>

namespace stela::conformance {

/// The one type of event that a transport is expected to refuse.
inline constexpr std::string_view oversized_type = "Oversized";

/// Events of every kind, with every field set in one or another, and text that needs escaping.
Commit sample_events();

/// Such as `version 2 of "order-1"`.
std::string name_of(const EventView& event);

/// The first field that did not survive the journey, with both values. Empty if all did.
std::string difference(const EventView& sent, const EventView& arrived, bool with_attribute_kinds);

}  // namespace stela::conformance
