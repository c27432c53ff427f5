#pragma once

#include <string_view>

#include <stela/base/types.hpp>

namespace stela::salvage {

/// Visits each record in RocksDB's log format, which manifests have too, that passes its checksum.
/// Damage costs only the records that it touches. False if there was any.
bool read_records(std::string_view bytes, Visitor<std::string_view> visit);

/// Visits the records before the first flaw, each with the offset of its end.
void read_until_flaw(std::string_view bytes, Visitor<std::string_view, std::size_t> visit);

}  // namespace stela::salvage
