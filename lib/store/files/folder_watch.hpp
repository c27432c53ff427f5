#pragma once

#include <chrono>
#include <optional>
#include <string>

#include <stela/base/result.hpp>

#include "base/file_descriptor.hpp"

namespace stela {

/// Tells when a folder's files have been written to.
class FolderWatch {
 public:
  static Result<FolderWatch> open(const std::string& folder);

  /// Returns at once if there was a write since the last call. False once cancelled.
  bool wait(std::optional<std::chrono::milliseconds> timeout) const;

  /// Ends this and every later wait. Thread-safe.
  void cancel() const;

 private:
  FileDescriptor changes_;
  FileDescriptor cancelled_;
};

}  // namespace stela
