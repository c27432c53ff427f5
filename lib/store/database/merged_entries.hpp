#pragma once

#include <array>
#include <memory>

#include <rocksdb/memtablerep.h>

namespace stela {

/// Goes through the entries of two write-buffer iterators as through one.
class MergedEntries : public rocksdb::MemTableRep::Iterator {
 public:
  using Source = std::unique_ptr<rocksdb::MemTableRep::Iterator>;

  MergedEntries(const rocksdb::MemTableRep::KeyComparator& compare, Source first, Source second)
      : compare_(compare), sources_{std::move(first), std::move(second)} {}

  bool Valid() const override { return sources_[current_]->Valid(); }
  const char* key() const override { return sources_[current_]->key(); }
  void Next() override { step(/*forward=*/true); }
  void Prev() override { step(/*forward=*/false); }

  void Seek(const rocksdb::Slice& key, const char* encoded) override {
    for (const Source& source : sources_) source->Seek(key, encoded);
    choose(/*forward=*/true);
  }
  void SeekForPrev(const rocksdb::Slice& key, const char* encoded) override {
    for (const Source& source : sources_) source->SeekForPrev(key, encoded);
    choose(/*forward=*/false);
  }
  void SeekToFirst() override {
    for (const Source& source : sources_) source->SeekToFirst();
    choose(/*forward=*/true);
  }
  void SeekToLast() override {
    for (const Source& source : sources_) source->SeekToLast();
    choose(/*forward=*/false);
  }

 private:
  static void move(Iterator& source, bool forward) { forward ? source.Next() : source.Prev(); }

  void step(bool forward) {
    if (forward != forward_) turn(*sources_[1 - current_], forward);
    move(*sources_[current_], forward);
    choose(forward);
  }

  /// Brings `other` to the far side of the present key. A seek would send one that keeps to a
  /// stream to that key's stream.
  void turn(Iterator& other, bool forward) const {
    if (!other.Valid()) forward ? other.SeekToFirst() : other.SeekToLast();
    while (other.Valid() && (compare_(other.key(), key()) < 0) == forward) move(other, forward);
  }

  void choose(bool forward) {
    forward_ = forward;
    const auto& [first, second] = sources_;
    const bool takes_first =
        first->Valid() &&
        (!second->Valid() || (compare_(first->key(), second->key()) < 0) == forward);
    current_ = takes_first ? 0 : 1;
  }

  const rocksdb::MemTableRep::KeyComparator& compare_;
  std::array<Source, 2> sources_;
  std::size_t current_ = 0;
  bool forward_ = true;
};

}  // namespace stela
