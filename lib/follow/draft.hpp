#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <stela/follow/follow.hpp>

#include "follow/heads.hpp"
#include "follow/lineage.hpp"

namespace stela::following {

/// A `diverged` error: `trouble` at this event, because of `cause`.
Error stop_at(const EventView& event, std::string_view trouble, std::string_view cause);

/// One commit of a follower. It judges each event against the store, and those added before it.
class Draft {
 public:
  Draft(const Store& store, Heads& heads) : store_(store), heads_(heads), own_(store.info()) {}

  /// Borrows both for as long as the draft lives. After an error, the draft is as it was.
  Result<void> add(const EventView& event, const Sender& sender);

  /// It fails with `conflict` if anything that was looked at has changed.
  const Commit& finish();
  /// For once it is committed.
  void note_heads();
  const Followed& counts() const { return counts_; }
  /// Whether the commit asks for erasures, which must then be finished.
  bool has_erasures() const { return has_erasures_; }

 private:
  struct Stream {
    Version stored{};
    absl::InlinedVector<const EventView*, 2> added{};
    /// The store whose stream it is, if that is known, and the epoch of its last event.
    std::string owner{};
    std::uint32_t epoch = 0;
    /// Of the last that was added.
    const Sender* sender = nullptr;

    Version version() const { return stored + added.size(); }
  };

  Result<Stream*> stream_of(const EventView& event, const Sender& sender);
  Result<Lineage*> lineage_of(const Sender& sender);
  /// Nothing if retention has removed it.
  Result<std::optional<RecordedEvent>> stored_event(const EventView& of_stream,
                                                    Version version) const;
  Result<void> add_erasure(const EventView& notice);
  Result<bool> is_held(const EventView& event, const Stream& stream) const;
  static Result<void> check_is_next(const EventView& event, const Sender& sender,
                                    const Stream& stream);
  void append(const EventView& event, const Sender& sender, Stream& stream);

  const Store& store_;
  Heads& heads_;
  StoreInfo own_;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, Stream> streams_;
  std::map<std::string, Lineage> lineages_;
  Commit commit_;
  Followed counts_;
  bool has_erasures_ = false;
};

}  // namespace stela::following
