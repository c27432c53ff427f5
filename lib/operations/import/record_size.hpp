#pragma once

#include <stela/base/event.hpp>

#include "base/errors.hpp"

namespace stela {

/// An escape takes six bytes for one of the payload, and the attributes need room too.
inline constexpr std::size_t max_record_bytes = 7 * limits::payload_bytes;

inline Error record_too_long() {
  return make_error(ErrorCode::limit_exceeded,
                    "the record has more than {} bytes; the limit of a payload is {}",
                    max_record_bytes, limits::payload_bytes);
}

}  // namespace stela
