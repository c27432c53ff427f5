#pragma once

#include <cerrno>
#include <string_view>
#include <unistd.h>

#include "base/file_descriptor.hpp"

namespace stela {

/// On failure, `errno` says why.
[[nodiscard]] inline bool write_all(const FileDescriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

}  // namespace stela
