#pragma once

#include <rocksdb/status.h>

#include <stela/base/result.hpp>

namespace stela {

inline Error closed_error() { return {ErrorCode::closed, "the store is closed"}; }

inline Result<void> checked(const rocksdb::Status& status) {
  if (status.ok()) [[likely]] {
    return {};
  }
  std::string message = status.ToString();
  // While it opens, RocksDB calls a table file corrupt that it has merely failed to read.
  const bool is_damage = status.IsCorruption() && message.find("IO error: ") == std::string::npos;
  return Error{is_damage ? ErrorCode::damaged : ErrorCode::io, std::move(message)};
}

}  // namespace stela
