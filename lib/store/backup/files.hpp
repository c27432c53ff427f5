#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <sys/types.h>
#include <vector>

#include <stela/store/backup.hpp>

#include "base/file_descriptor.hpp"

// Plain files, for backups and repairs.
namespace stela::backup {

inline constexpr mode_t private_file = 0600;
inline constexpr mode_t private_folder = 0700;
/// As RocksDB makes them. The folder decides who can read a store.
inline constexpr mode_t store_file = 0644;

/// Tells a `StageProgress` how much of a stage is done, and fails once that says to stop.
class Meter {
 public:
  Meter(const StageProgress& progress, std::string_view stage, std::uint64_t total)
      : progress_(progress), stage_(stage), total_(total) {}

  Result<void> advance(std::uint64_t amount);

 private:
  const StageProgress& progress_;
  std::string_view stage_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  std::uint64_t next_report_ = 0;
};

/// Absolute and without links, whether or not it exists.
Result<std::string> real_path(const std::string& path);
/// Both are real paths. A folder is within itself.
bool is_within(const std::string& path, const std::string& folder);
/// In name order.
Result<std::vector<std::string>> names_in(const std::string& folder);
/// Nothing if there is no such file.
std::optional<std::uint64_t> size_of(const std::string& path);

/// Also makes the folders above it, with the usual permissions. It may exist.
Result<void> make_folder(const std::string& path, mode_t mode);
Result<void> sync_folder(const std::string& path);
Result<void> rename_file(const std::string& from, const std::string& to);
/// Leaves what it cannot remove.
void remove_tree(const std::string& path);

/// In all of these, a file that is missing or that the disk cannot read is `damaged`.
Result<FileDescriptor> open_file(const std::string& path);
/// Fewer bytes at the file's end.
Result<std::string> read_at(const FileDescriptor& file, const std::string& path,
                            std::uint64_t offset, std::uint64_t size);
Result<std::string> read_file(const std::string& path);
Result<std::string> read_whole(const FileDescriptor& file, const std::string& path);
Result<std::uint64_t> size_of(const FileDescriptor& file, const std::string& path);
std::string read_or_empty(const std::string& path);
/// Syncs the file, but not its name.
Result<void> write_file(const std::string& path, std::string_view bytes, mode_t mode);

struct Digest {
  std::uint64_t bytes = 0;
  /// XXH3, 64 bits.
  std::uint64_t hash = 0;

  friend bool operator==(Digest, Digest) = default;
};

Result<Digest> digest_file(const std::string& path, Meter& meter);
/// Syncs the copy, but not its name. It leaves the disk and the processor to commits.
Result<Digest> copy_file(const FileDescriptor& source, const std::string& source_path,
                         const std::string& path, mode_t mode, Meter& meter);

/// `content` and its hash.
std::string sealed(std::string content);
std::optional<std::string_view> unsealed(std::string_view bytes);

}  // namespace stela::backup
