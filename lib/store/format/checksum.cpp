#include "store/format/checksum.hpp"

// The library's own build, whose header here makes it use the processor's widest vectors.
#undef XXH_INLINE_ALL
#include <xxhash.h>
#if __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

namespace stela {

std::uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace stela
