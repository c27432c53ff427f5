#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "harness/check.hpp"
#include "harness/folder.hpp"

namespace stela::bench {

/// Owns a file descriptor.
class File {
 public:
  File(const Path& path, int flags)
      : descriptor_(check_call(path.c_str(), ::open(path.c_str(), flags | O_CLOEXEC, 0644))) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace stela::bench
