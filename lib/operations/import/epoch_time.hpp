#pragma once

#include <string_view>

#include <stela/base/result.hpp>
#include <stela/base/types.hpp>

namespace stela {

/// Reads a decimal number of seconds, milliseconds, microseconds or nanoseconds since 1970, without
/// rounding. Its size tells the unit. The error's message continues a sentence that names the
/// value.
Result<Time> read_epoch_time(std::string_view text);

}  // namespace stela
