#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "store/repair/entry.hpp"

// RocksDB's table files, in the one form that tuning.cpp asks for. Its own reader shows neither
// deletions nor sequence numbers, and gives up on a file whose index is damaged.
namespace stela::salvage {

struct BlockPlace {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  /// A byte for the compression and a checksum follow each block.
  static constexpr std::size_t trailer_bytes = 5;

  std::uint64_t end() const { return offset + size + trailer_bytes; }
};

/// Goes through the keys and values of a block.
class BlockCursor {
 public:
  explicit BlockCursor(std::string_view block = {});

  /// False at the end, or if the block is malformed.
  bool next();
  bool failed() const { return in_.failed(); }
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }
  /// In a data block. Nothing if it is no write that a store makes.
  std::optional<Entry> entry() const;

 private:
  ByteReader in_;
  std::string key_;
  std::string_view value_;
};

/// Reads one file's blocks. What fails its checksum, or the disk cannot read, is nothing.
class TableBlocks {
 public:
  TableBlocks(std::string path, std::uint64_t bytes);

  const std::string& path() const { return path_; }
  /// Nothing if the file's description is damaged.
  std::optional<Family> family() const { return family_; }
  std::optional<std::uint64_t> data_bytes() const { return data_bytes_; }

  /// The data blocks, unless the index is damaged.
  std::optional<std::vector<BlockPlace>> index() const;
  /// The block that starts here, which it finds by trying each end's checksum.
  std::optional<BlockPlace> find_block(std::uint64_t offset) const;
  std::optional<std::string> read(BlockPlace place) const;

 private:
  std::string read_bytes(std::uint64_t offset, std::uint64_t size) const;
  void read_description(BlockPlace contents);
  bool read_index_block(BlockPlace place, std::vector<BlockPlace>& places) const;

  std::string path_;
  std::uint64_t bytes_;
  std::optional<BlockPlace> index_;
  std::optional<Family> family_;
  std::optional<std::uint64_t> data_bytes_;
  std::string dictionary_;
};

}  // namespace stela::salvage
