#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <stela/base/result.hpp>
#include <stela/store/store.hpp>

#include "base/file_descriptor.hpp"
#include "store/files/mark.hpp"

// A store's folder: whether it holds a store, who may write to it, and how it comes to be.
namespace stela {

inline constexpr std::string_view lock_name = "stela.lock";

inline std::string path_in(std::string_view folder, std::string_view name) {
  return std::string(folder).append("/").append(name);
}

Result<void> sync_folder(rocksdb::FileSystem& files, const std::string& folder);

/// Makes durable what another process has written to `file`.
Result<void> sync_what_was_read(const FileDescriptor& file, const std::string& path);

/// The mark of a store whose creation has finished.
Result<Mark> read_existing_mark(const std::string& folder);

/// The right to write, whatever state the store is in.
Result<FileDescriptor> lock_folder(const std::string& folder, std::chrono::milliseconds timeout);

struct ClaimedFolder {
  /// The right to write, for as long as it stays open.
  FileDescriptor lock;
  Mark mark;
};

/// Locks the folder for writing. If there is no store and `options` allow it, begins one.
Result<ClaimedFolder> claim_folder(rocksdb::FileSystem& files, const std::string& folder,
                                   const StoreOptions& options);

}  // namespace stela
