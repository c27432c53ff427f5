#pragma once

#include <map>
#include <queue>
#include <string>
#include <vector>

#include <stela/store/backup.hpp>

#include "store/repair/history.hpp"

namespace stela::salvage {

/// Finds what a history lacks, and what to put there so that positions and versions have no gaps:
/// stubs and gaps for what retention had removed, and placeholders for what is lost.
class Patches {
 public:
  /// Placeholders whose stream is unknown go into `lost_stream`.
  Patches(const History& history, std::string lost_stream)
      : history_(history), lost_stream_(std::move(lost_stream)) {}

  /// `scratch` is an empty folder.
  Result<void> plan(const std::string& scratch, const StageProgress& progress);

  const std::vector<Loss>& losses() const { return losses_; }
  std::uint64_t events_from_streams() const { return events_from_streams_; }
  /// Whether retention has removed events.
  bool has_removals() const { return in_gaps_ + in_stubs_ > 0; }
  /// No event up to here is lost.
  Position last_sure() const { return last_sure_; }

  /// Gives `builder` the whole history, patched.
  Result<void> write(backup::StoreBuilder& builder, const StageProgress& progress);

 private:
  /// Versions that a stream lacks, between two positions of its own.
  struct Lack {
    std::string prefix;
    Version first;
    Version last;
    Position after;
    Position before;
    /// No event of the stream comes earlier.
    bool leads = false;
  };

  struct DueLater {
    bool operator()(const Lack* left, const Lack* right) const {
      return left->before > right->before;
    }
  };

  Result<void> find_lacks(const std::string& scratch);
  void note_lost_positions();
  void note_lost_versions(const Lack& lack);
  Result<void> write_stubs(backup::StoreBuilder& builder) const;
  Result<void> fill(backup::StoreBuilder& builder, Position position);

  const History& history_;
  std::string lost_stream_;

  std::vector<Span> missing_;
  std::uint64_t in_missing_ = 0;
  std::uint64_t in_gaps_ = 0;
  std::uint64_t in_stubs_ = 0;
  std::uint64_t events_from_streams_ = 0;
  Position last_gap_;
  Position last_sure_;
  Time first_time_;
  /// Those that get placeholders, by `after`.
  std::vector<Lack> lacks_;
  /// Those that get a stub, by stream.
  std::map<std::string, Lack, std::less<>> new_stubs_;
  std::vector<Loss> losses_;

  // While it writes.
  std::size_t next_lack_ = 0;
  std::priority_queue<Lack*, std::vector<Lack*>, DueLater> open_lacks_;
  std::uint64_t gaps_to_make_ = 0;
  Version lost_stream_version_;
  Time time_;
  std::uint64_t id_salt_ = Identity::random_salt();
};

}  // namespace stela::salvage
