#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "domain/folded.hpp"
#include "store/format/keys.hpp"

namespace stela::domain {

/// Loaded aggregates, bounded in count and bytes. One that has been used since its last turn gets
/// another. Thread-safe.
class AggregateCache {
 public:
  struct Entry {
    /// Held while `folded` is used, so that commands to one aggregate queue up instead of clashing.
    std::mutex mutex;
    Folded folded;
    /// A large state keeps the copy that its last user has finished with. Not one that its own
    /// methods can change, or that took unstored events for stored ones.
    bool wants_spare = false;
    Folded spare;
    /// Something else has written to the stream, so this many commands will read it first.
    std::atomic<int> doubts = 0;

    void note_other_writer() { doubts = 16; }

   private:
    friend class AggregateCache;
    std::string key_;
    std::size_t bytes_ = 0;
    bool used_ = false;
    bool evicted_ = false;
  };

  AggregateCache(std::size_t max_entries, std::size_t max_bytes)
      : max_entries_(max_entries), max_bytes_(max_bytes) {}

  /// The stream's entry, which is empty if it is new. It stays usable after its eviction.
  std::shared_ptr<Entry> entry(StreamName name);
  /// Null if there is none.
  std::shared_ptr<Entry> existing(StreamName name);

  /// Call with the entry's mutex held.
  void set_state_bytes(Entry& entry, std::size_t bytes);

 private:
  using Evicted = std::vector<std::shared_ptr<Entry>>;

  std::shared_ptr<Entry>* find(StreamName name);
  void evict(Evicted& evicted);

  std::size_t max_entries_;
  std::size_t max_bytes_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string_view, std::shared_ptr<Entry>> entries_;
  std::deque<Entry*> turns_;
  std::size_t bytes_ = 0;
  std::string key_;
};

}  // namespace stela::domain
