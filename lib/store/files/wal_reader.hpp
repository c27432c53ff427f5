#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <rocksdb/file_system.h>

#include <stela/base/result.hpp>

#include "base/file_descriptor.hpp"
#include "store/files/wal_format.hpp"

namespace stela {

/// Reads one log file, which another process may be writing. For one thread at a time.
class WalReader : public std::enable_shared_from_this<WalReader> {
 public:
  /// Opens the file and keeps the writer from reusing it. Null if it is gone.
  static Result<std::shared_ptr<WalReader>> pin(const std::string& path, std::uint64_t number);

  WalReader(std::string path, std::uint64_t number, FileDescriptor file);

  /// Checks the frames that have been added, and makes them durable.
  Result<void> advance();

  /// Nothing until the file's first write has been seen.
  const std::optional<WalHeader>& header() const { return header_; }
  /// The end of the valid frames.
  std::uint64_t end() const { return end_; }
  /// A frame was begun at `end`, and is incomplete or damaged.
  bool torn() const { return torn_; }
  const std::string& path() const { return path_; }

  /// What RocksDB wrote, as far as `advance` has come.
  std::unique_ptr<rocksdb::FSSequentialFile> contents();

 private:
  class Contents;

  /// Up to `size` bytes at `offset`, valid until the next call. Fewer at the file's end.
  Result<std::string_view> read(std::uint64_t offset, std::size_t size);
  /// The payload of the frame at `offset`. Nothing if there is no valid one.
  Result<std::optional<std::string_view>> read_frame(std::uint64_t offset);

  std::string path_;
  std::uint64_t number_;
  FileDescriptor file_;
  std::optional<WalHeader> header_;
  std::uint64_t end_ = 0;
  std::uint64_t synced_end_ = 0;
  bool torn_ = false;
  std::string window_;
  std::uint64_t window_offset_ = 0;
};

/// Keeps readers from pinning a log file, while it stays open. None if one has pinned it already.
FileDescriptor exclude_wal_readers(const std::string& path);

}  // namespace stela
