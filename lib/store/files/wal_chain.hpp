#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "store/files/mark.hpp"
#include "store/files/wal_reader.hpp"

namespace stela {

/// The log files of a folder, and how much of them is one unbroken history. For one thread at a
/// time.
class WalChain {
 public:
  explicit WalChain(std::string folder) : folder_(std::move(folder)) {}

  /// Pins the files that have appeared since the last call.
  Result<void> pin_files();

  /// Reads what is new in the pinned files. It is damage if they fall short of `mark`.
  Result<void> advance(const Mark& mark);

  /// The pinned files, by number.
  const std::map<std::uint64_t, std::shared_ptr<WalReader>>& files() const { return files_; }

  /// What RocksDB is to find in a file: nothing if it is retired, or lies beyond a break.
  std::unique_ptr<rocksdb::FSSequentialFile> contents(std::uint64_t file) const;

  /// The first file that does not continue the one before it.
  std::optional<std::uint64_t> first_broken() const { return first_broken_; }

  /// Names the incomplete write at which the history ends, if there is one.
  std::optional<std::string> describe_cut() const;

  /// A position that must be in the flushed tables, for these files to continue them.
  Position position_before() const;

 private:
  Result<void> check_reaches(WalPlace place) const;

  std::string folder_;
  std::map<std::uint64_t, std::shared_ptr<WalReader>> files_;
  std::uint64_t oldest_ = 0;
  std::optional<std::uint64_t> first_broken_;
};

}  // namespace stela
