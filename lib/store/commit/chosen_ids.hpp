#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include <stela/store/read.hpp>

#include "store/commit/request.hpp"
#include "store/format/event_codec.hpp"
#include "store/read/view.hpp"

namespace stela {

/// Sees to it that an event whose id the caller chose is stored once. It takes one commit at a
/// time: `load`, then `find_repeat`, then `note_added` if the commit goes into the batch.
class ChosenIds {
 public:
  static Result<ChosenIds> open(const View& view);

  /// Fails if the commit has an identity twice.
  Result<void> load(const Commit& commit);

  /// If so, the batch must be written before `find_repeat`, which looks only in the database.
  bool may_be_in_batch() const;

  /// If the commit repeats a stored one, gives `request` that one's result. Fails if it has a
  /// stored id and is no repeat.
  Result<void> find_repeat(Request& request, Position last);

  void note_added();
  void note_batch_written() { in_batch_.clear(); }

 private:
  struct Id {
    std::string_view id;
    IdScope scope;
    /// Among the commit's events.
    std::uint64_t index;
    std::size_t key_offset;
    std::size_t key_bytes;
  };

  explicit ChosenIds(const View& view)
      : database_(view.database), identity_(view.identity), decoder_(view.identity) {}

  std::string_view key_of(const Id& id) const { return {&keys_[id.key_offset], id.key_bytes}; }
  Result<void> match_stored(const View& view, Request& request, const Id& known,
                            Position stored_at);

  const Database& database_;
  const Identity& identity_;
  EventDecoder decoder_;
  std::vector<Id> ids_;
  std::string keys_;
  /// Hashes of keys. A collision only costs an early write.
  absl::flat_hash_set<std::uint64_t> in_batch_;
  /// Ids that rise, as most kinds do, are known to be new without a look-up.
  std::string highest_key_;
};

}  // namespace stela
