#include "store/repair/table_blocks.hpp"

#include <lz4.h>

#include <xxhash.h>

#include "store/backup/files.hpp"

namespace stela::salvage {
namespace {

constexpr std::uint64_t table_magic = 0x88E241B785F4CFF7;
constexpr std::size_t footer_bytes = 53;
/// Well above the largest event or row.
constexpr std::uint64_t most_block_bytes = 128 << 20;

enum class Compression : char { none = 0, lz4 = 4, lz4_hc = 5 };

bool is_compression(char byte) {
  const auto kind = static_cast<Compression>(byte);
  return kind == Compression::none || kind == Compression::lz4 || kind == Compression::lz4_hc;
}

BlockPlace read_place(ByteReader& in) { return {in.varint(), in.varint()}; }

/// A block ends with the offsets of some of its entries, and their number.
ByteReader entries_of(std::string_view block) {
  constexpr std::size_t number_bytes = sizeof(std::uint32_t);
  ByteReader in(block);
  if (block.size() < number_bytes) {
    in.fail();
    return in;
  }
  const std::uint64_t offsets = load<std::uint32_t>(block.data() + block.size() - number_bytes);
  const std::string_view entries = in.bytes(block.size() - (offsets + 1) * number_bytes);
  return in.failed() ? in : ByteReader(entries);
}

std::optional<std::string> decompress(std::string_view compressed, std::string_view dictionary) {
  ByteReader in(compressed);
  const std::uint64_t size = in.varint();
  constexpr std::uint64_t best_ratio = 255;
  if (size > std::min(most_block_bytes, best_ratio * compressed.size())) return std::nullopt;
  std::string block(size, '\0');
  const auto length = [](std::string_view bytes) { return static_cast<int>(bytes.size()); };
  const int made =
      LZ4_decompress_safe_usingDict(in.rest().data(), block.data(), length(in.rest()),
                                    length(block), dictionary.data(), length(dictionary));
  return made == length(block) ? std::optional(std::move(block)) : std::nullopt;
}

}  // namespace

BlockCursor::BlockCursor(std::string_view block) : in_(entries_of(block)) {}

bool BlockCursor::next() {
  if (in_.at_end()) return false;
  const std::uint64_t shared = in_.varint();
  const std::uint64_t own = in_.varint();
  const std::uint64_t value_bytes = in_.varint();
  if (shared > key_.size()) in_.fail();
  key_.resize(std::min(shared, key_.size()));
  key_.append(in_.bytes(own));
  value_ = in_.bytes(value_bytes);
  return !in_.failed();
}

std::optional<Entry> BlockCursor::entry() const {
  enum class Write : std::uint8_t { deletion = 0, put = 1, single_deletion = 7 };
  if (key_.size() < key_trailer_bytes) return std::nullopt;
  const std::string_view name = key().substr(0, key_.size() - key_trailer_bytes);
  const auto trailer = load<std::uint64_t>(key_.data() + name.size());
  const auto write = static_cast<Write>(trailer & 0xFF);
  if (write > Write::put && write != Write::single_deletion) return std::nullopt;
  return Entry{name, value_, trailer >> 8, write != Write::put};
}

TableBlocks::TableBlocks(std::string path, std::uint64_t bytes)
    : path_(std::move(path)), bytes_(bytes) {
  const std::string footer = read_bytes(bytes - footer_bytes, footer_bytes);
  if (footer.size() != footer_bytes ||
      load<std::uint64_t>(&footer[footer_bytes - sizeof table_magic]) != table_magic) {
    return;
  }
  ByteReader in(footer);
  in.bytes(1);  // the kind of checksum
  read_description(read_place(in));
  index_ = read_place(in);
}

void TableBlocks::read_description(BlockPlace contents) {
  const std::string names = read(contents).value_or("");
  for (BlockCursor part(names); part.next();) {
    ByteReader place(part.value());
    if (part.key() == "rocksdb.compression_dict")
      dictionary_ = read(read_place(place)).value_or("");
    if (part.key() != "rocksdb.properties") continue;
    const std::string properties = read(read_place(place)).value_or("");
    for (BlockCursor property(properties); property.next();) {
      const std::uint64_t number = ByteReader(property.value()).varint();
      if (property.key() == "rocksdb.column.family.id") family_ = family_numbered(number);
      if (property.key() == "rocksdb.data.size") data_bytes_ = number;
    }
  }
}

std::optional<std::vector<BlockPlace>> TableBlocks::index() const {
  std::vector<BlockPlace> partitions;
  if (!index_ || !read_index_block(*index_, partitions)) return std::nullopt;
  std::vector<BlockPlace> blocks;
  for (const BlockPlace partition : partitions) {
    if (!read_index_block(partition, blocks)) return std::nullopt;
  }
  if (blocks.empty() || blocks.front().offset != 0) return std::nullopt;
  return blocks;
}

/// Its entries have whole keys, and no length for their values.
bool TableBlocks::read_index_block(BlockPlace place, std::vector<BlockPlace>& places) const {
  const std::string block = read(place).value_or("");
  ByteReader in = entries_of(block);
  while (!in.at_end()) {
    if (in.varint() != 0) in.fail();
    in.text();
    places.push_back(read_place(in));
  }
  return !in.failed();
}

std::optional<BlockPlace> TableBlocks::find_block(std::uint64_t offset) const {
  XXH64_state_t hash;
  XXH64_reset(&hash, 0);
  std::size_t hashed = 0;
  std::size_t size = 0;
  for (std::uint64_t window = 32 << 10; window <= most_block_bytes; window *= 4) {
    const std::string bytes = read_bytes(offset, window);
    for (; size + BlockPlace::trailer_bytes <= bytes.size(); ++size) {
      if (!is_compression(bytes[size])) continue;
      XXH64_update(&hash, &bytes[hashed], size + 1 - hashed);
      hashed = size + 1;
      if (static_cast<std::uint32_t>(XXH64_digest(&hash)) == load<std::uint32_t>(&bytes[hashed])) {
        return BlockPlace{offset, size};
      }
    }
    if (bytes.size() < window) break;
  }
  return std::nullopt;
}

std::optional<std::string> TableBlocks::read(BlockPlace place) const {
  if (place.size > most_block_bytes) return std::nullopt;
  std::string bytes = read_bytes(place.offset, place.size + BlockPlace::trailer_bytes);
  if (bytes.size() != place.size + BlockPlace::trailer_bytes ||
      static_cast<std::uint32_t>(XXH64(bytes.data(), place.size + 1, 0)) !=
          load<std::uint32_t>(&bytes[place.size + 1])) {
    return std::nullopt;
  }
  const auto compression = static_cast<Compression>(bytes[place.size]);
  bytes.resize(place.size);
  if (compression == Compression::none) return bytes;
  return decompress(bytes, dictionary_);
}

// Opened each time, since a store can have more files than a process may hold open.
std::string TableBlocks::read_bytes(std::uint64_t offset, std::uint64_t size) const {
  const auto file = backup::open_file(path_);
  if (!file || offset > bytes_) return {};
  auto bytes = backup::read_at(*file, path_, offset, std::min(size, bytes_ - offset));
  return bytes ? *std::move(bytes) : std::string();
}

}  // namespace stela::salvage
