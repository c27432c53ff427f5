#pragma once

#include <string_view>

#include <absl/strings/string_view.h>

namespace stela {

/// Debian builds Abseil with a `string_view` of its own.
inline absl::string_view to_absl(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace stela
