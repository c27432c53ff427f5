#include "store/repair/table_file.hpp"

#include "base/errors.hpp"
#include "store/format/records.hpp"

namespace stela::salvage {

TableFile::TableFile(std::string path, std::uint64_t bytes, const Manifest::Table* listed)
    : blocks_(std::move(path), bytes), extent_(listed != nullptr ? listed->extent : Hole()) {
  if (const auto index = blocks_.index()) {
    for (const BlockPlace place : *index) {
      if (add(place) != Block::data) begin_hole(place.offset);
    }
  } else {
    damage_ = blocks_.path() + " has lost its index or its end";
    search();
  }
  if (const auto family = listed != nullptr  ? listed->family
                          : blocks_.family() ? blocks_.family()
                                             : guess_family()) {
    family_ = *family;
    return;
  }
  // It may have been any rows.
  damage_ = blocks_.path() + " is too damaged to tell what it held";
  sound_.clear();
  holes_ = {Hole()};
}

TableFile::Block TableFile::add(BlockPlace place) {
  const std::optional<std::string> block = blocks_.read(place);
  if (!block) return Block::unreadable;
  std::optional<std::string> first;
  std::string last = last_key_.value_or("");
  BlockCursor cursor(*block);
  while (cursor.next()) {
    const std::optional<Entry> entry = cursor.entry();
    if (!entry || entry->key < last) return Block::other;
    last = entry->key;
    if (!first) first = last;
  }
  if (cursor.failed() || !first) return Block::other;
  if (std::exchange(is_in_hole_, false)) {
    holes_.back().last = Hole::Bound{*first, /*is_inside=*/false};
  }
  last_key_ = std::move(last);
  sound_.push_back(place);
  return Block::data;
}

/// Data blocks come first, one after the other.
void TableFile::search() {
  for (std::uint64_t offset = 0; offset != blocks_.data_bytes();) {
    const std::optional<BlockPlace> place = blocks_.find_block(offset);
    if (!place) {
      if (!extent_.last || extent_.last->key != last_key_) begin_hole(offset);
      return;
    }
    const Block block = add(*place);
    if (block == Block::other) return;
    if (block == Block::unreadable) begin_hole(offset);
    offset = place->end();
  }
}

void TableFile::begin_hole(std::uint64_t offset) {
  if (std::exchange(is_in_hole_, true)) return;
  Hole& hole = holes_.emplace_back(extent_);
  if (last_key_) hole.first = {*last_key_, /*is_inside=*/false};
  damage_ = holes_.size() == 1
                ? fmt::format("{} is damaged at byte {}", blocks_.path(), offset)
                : fmt::format("{} is damaged in {} places", blocks_.path(), holes_.size());
}

/// The records of events are sealed, which tells their families from all others.
std::optional<Family> TableFile::guess_family() const {
  if (sound_.empty()) return std::nullopt;
  const std::string block = blocks_.read(sound_.front()).value_or("");
  for (BlockCursor cursor(block); cursor.next();) {
    const Entry entry = cursor.entry().value_or(Entry());
    if (entry.key.size() < key_number_bytes) continue;
    if (Run::decode(entry.key, entry.value)) return Family::outbox;
    if (Segment segment; decode_stream_record(sortable_suffix(entry.key), entry.value, segment)) {
      return Family::streams;
    }
  }
  return std::nullopt;
}

}  // namespace stela::salvage
