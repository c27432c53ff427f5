#pragma once

#include <cstdint>
#include <string_view>

namespace stela {

/// XXH3, 64 bits.
std::uint64_t checksum(std::string_view bytes);

}  // namespace stela
