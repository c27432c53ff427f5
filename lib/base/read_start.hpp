#pragma once

#include <array>
#include <cerrno>
#include <fcntl.h>
#include <optional>
#include <string>
#include <unistd.h>

#include "base/file_descriptor.hpp"

// Each reads to the end, or until it has more than `most_bytes`, since a file may be endless.
// If it gives nothing, `errno` says why.
namespace stela {

inline std::optional<std::string> read_start(int file, std::size_t most_bytes) {
  std::string text;
  std::array<char, 16 << 10> piece;
  while (text.size() <= most_bytes) {
    const ssize_t size = ::read(file, piece.data(), piece.size());
    if (size == 0) break;
    if (size > 0) text.append(piece.data(), size);
    if (size < 0 && errno != EINTR) return std::nullopt;
  }
  return text;
}

inline std::optional<std::string> read_start(const std::string& path, std::size_t most_bytes) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_start(file.get(), most_bytes) : std::nullopt;
}

}  // namespace stela
