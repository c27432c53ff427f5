#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <rocksdb/file_system.h>

#include "base/file_descriptor.hpp"
#include "store/files/checked_manifest.hpp"

namespace stela {

/// Table files that are held open, and so stay readable when the writer deletes them.
class PinnedTables {
 public:
  /// Opens all that the folder has.
  static Result<PinnedTables> open(const std::string& folder);

  /// Lets go of those that `manifest` does not list. It is damage if one that it does is missing.
  Result<void> keep_listed(const CheckedManifest& manifest);

  /// Null if it is not pinned. It must not outlive this.
  std::unique_ptr<rocksdb::FSRandomAccessFile> contents(const std::string& path) const;

 private:
  /// By path.
  std::map<std::string, FileDescriptor> files_;
};

}  // namespace stela
