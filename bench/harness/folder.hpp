#pragma once

#include <cstdint>
#include <filesystem>

namespace stela::bench {

using Path = std::filesystem::path;

/// A new folder that is removed, with its contents, when this goes.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const Path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

/// The sizes of all the files below `folder`.
std::uint64_t folder_bytes(const Path& folder);

/// Writes out whatever is pending on `folder`'s file system.
void sync_file_system(const Path& folder);

/// Takes the files below `folder` out of the page cache. None may be mapped.
void drop_from_page_cache(const Path& folder);

}  // namespace stela::bench
