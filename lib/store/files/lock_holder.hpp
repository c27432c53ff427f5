#pragma once

#include <optional>
#include <string>

namespace stela {

/// The process that has the store open for writing, if any, such as "shop (process 17 on web-1)".
/// Asking takes no lock.
std::optional<std::string> lock_holder(const std::string& folder);

}  // namespace stela
