#pragma once

#include <rocksdb/status.h>

#include <stela/result.hpp>

namespace stela {

inline Error closed_error() { return {ErrorCode::closed, "the store is closed"}; }

inline Result<void> checked(const rocksdb::Status& status) {
  if (status.ok()) [[likely]] {
    return {};
  }
  return Error{status.IsCorruption() ? ErrorCode::damaged : ErrorCode::io, status.ToString()};
}

}  // namespace stela
