#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/repair/manifest.hpp"
#include "store/repair/table_blocks.hpp"

namespace stela::salvage {

/// What is left of a table file.
class TableFile {
 public:
  /// Reads all of it. `listed` is what the manifest says of it, if anything.
  TableFile(std::string path, std::uint64_t bytes, const Manifest::Table* listed);

  const TableBlocks& blocks() const { return blocks_; }
  Family family() const { return family_; }
  /// The data blocks that can be read, in key order.
  const std::vector<BlockPlace>& sound() const { return sound_; }
  const std::vector<Hole>& holes() const { return holes_; }
  /// For people. Empty if the data and the index are sound.
  const std::string& damage() const { return damage_; }

 private:
  enum class Block { data, other, unreadable };

  Block add(BlockPlace place);
  void search();
  void begin_hole(std::uint64_t offset);
  std::optional<Family> guess_family() const;

  TableBlocks blocks_;
  Hole extent_;
  Family family_ = Family::tables;
  std::vector<BlockPlace> sound_;
  std::optional<std::string> last_key_;
  std::vector<Hole> holes_;
  bool is_in_hole_ = false;
  std::string damage_;
};

}  // namespace stela::salvage
