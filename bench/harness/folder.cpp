#include "harness/folder.hpp"

#include <cstdlib>
#include <string>

#include "harness/file.hpp"

namespace stela::bench {

TemporaryFolder::TemporaryFolder(const Path& parent) {
  std::filesystem::create_directories(parent);
  std::string name = std::filesystem::absolute(parent) / "stela-bench-XXXXXX";
  check_call(parent.c_str(), ::mkdtemp(name.data()) == nullptr ? -1 : 0);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::uint64_t folder_bytes(const Path& folder) {
  std::uint64_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  return bytes;
}

void sync_file_system(const Path& folder) {
  check_call("syncfs", ::syncfs(File(folder, O_RDONLY).descriptor()));
}

void drop_from_page_cache(const Path& folder) {
  sync_file_system(folder);  // only clean pages are dropped
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    const File file(entry.path(), O_RDONLY);
    check(::posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_DONTNEED) == 0,
          "posix_fadvise failed");
  }
}

}  // namespace stela::bench
