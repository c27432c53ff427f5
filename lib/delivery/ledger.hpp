#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>

#include <stela/base/result.hpp>
#include <stela/delivery/delivery.hpp>
#include <stela/transport/transport.hpp>

namespace stela::delivery {

struct Cursor {
  /// Every event up to here is settled, or lies in a lane.
  Position position{};
  /// The cursor began after this position.
  Position origin{};
  Destination destination{};
  bool paused = false;
  std::optional<Time> outage_since{};
  std::string last_error{};
  std::optional<Time> last_error_time{};
  /// A notice is sent in place of each skipped event.
  bool announces_skips = false;
};

/// Whose fault it is that a lane's first event has not gone out.
enum class Standing : std::uint8_t {
  clear,    ///< The destination has never refused it.
  suspect,  ///< It was refused and nothing was accepted since, so the destination may be at fault.
  blamed,   ///< Enough other events were accepted since it was refused.
  doubted,  ///< Something was accepted since it was refused, but too little to blame it yet.
};

/// The events of one stream, from `version` on, that the cursor has left behind. They are read
/// again from the stream, so a lane costs the same however many it holds.
struct Lane {
  std::string tenant{};
  std::string stream{};
  Version version{};
  /// Of the event at `version`; until that has been read, a lower bound.
  Position position{};
  /// The lane is this one event, and holds nothing back.
  bool single = false;

  // The first event's history.
  Standing standing = Standing::clear;
  bool dead = false;
  std::uint32_t attempts = 0;
  std::string error{};
  std::optional<Time> failed_at{};
  bool redriven = false;
  /// It is settled as skipped, and what has yet to be sent is its notice.
  bool skipped = false;

  // Not stored: after a restart every lane is tried at once.
  Deadline due{};
  Deadline tried_at{};
  /// How often in a row the first event met `verdict`, whether or not that spent attempts.
  std::uint32_t tries = 0;
  Verdict verdict = Verdict::unsent;
  /// The lane has a row in the store.
  bool stored = false;

  std::string key() const;
  /// Its first event is retrying or dead, not merely waiting its turn.
  bool troubled() const { return failed_at.has_value(); }
  /// Its own first event, not an outage, is what keeps the others waiting.
  bool holds_back() const { return !single && (dead || attempts > 0); }
  Publication first_event() const;
};

/// Sets `key` to what names a stream's lane, or with a `version` the lane of that one event.
void make_lane_key(std::string& key, std::string_view tenant, std::string_view stream,
                   Version version = {});

/// Events of a lane that were published or skipped. The history is the first one's.
struct Settlement {
  std::string tenant{};
  std::string stream{};
  Version first{};
  Version last{};
  Time time{};
  bool skipped = false;
  std::uint32_t attempts = 0;
  std::string error{};
};

struct Snapshot {
  Cursor cursor{};
  std::vector<Lane> lanes{};
};

/// For the audit trail.
struct Intervention {
  std::string principal{};
  std::string action{};
  /// Which events, or what else there is to say.
  std::string detail{};
};

/// What has happened to a ledger since it was last saved.
struct Changes {
  bool any = false;
  /// When the cursor last moved.
  std::optional<Time> moved_at{};
  /// The keys of lanes that were changed or removed.
  absl::flat_hash_set<std::string> lanes{};
  std::vector<Settlement> settlements{};
  std::vector<Intervention> interventions{};
};

/// Which events are still to be delivered: those past the cursor, and those in lanes. It does no
/// I/O, and operators' actions are the same on it whether or not a machine is using it.
class Ledger {
 public:
  struct EarlierDue {
    bool operator()(const Lane* left, const Lane* right) const {
      return std::tie(left->due, left->position, left->tenant, left->stream, left->version,
                      left->single) < std::tie(right->due, right->position, right->tenant,
                                               right->stream, right->version, right->single);
    }
  };

  using LaneSet = std::set<const Lane*, EarlierDue>;

  explicit Ledger(Snapshot snapshot);
  Ledger(Ledger&&) = default;
  Ledger& operator=(Ledger&&) = default;

  const Cursor& cursor() const { return cursor_; }
  Cursor& edit_cursor();
  void move_cursor(Position position, Time now);

  std::size_t lane_count() const { return lanes_.size(); }
  const Lane* find(std::string_view key) const;
  /// The lane that holds the event at this version of a stream, if any.
  const Lane* lane_of(std::string_view tenant, std::string_view stream, Version version) const;
  /// The lanes that are not dead.
  const LaneSet& schedule() const { return schedule_; }
  const LaneSet& suspects() const { return suspects_; }
  const LaneSet& doubted() const { return doubted_; }

  /// Does nothing if there is a lane with that key.
  void open(Lane lane);
  void edit(const Lane& lane, Visitor<Lane&> change);
  /// The lane's events before `next` are settled, and the event at `next` is not before `position`.
  void advance(const Lane& lane, Version next, Position position, Time now);
  void close(const Lane& lane);

  /// Unset `positions` means every dead letter.
  Result<std::uint64_t> redrive(const std::optional<std::vector<Position>>& positions);
  Result<std::uint64_t> skip(const std::optional<std::vector<Position>>& positions, Time now);
  /// It is saved with the change that it describes.
  void note(Intervention intervention);
  /// What was read before now must not be sent, since it may have been skipped or erased.
  void outdate_reads() { has_outdated_reads_ = true; }
  bool has_outdated_reads() const { return has_outdated_reads_; }
  /// The skips since `begin_reading`, which a send that was planned before does not know of.
  const std::vector<Settlement>& fresh_skips() const { return fresh_skips_; }
  void begin_reading();
  /// The event was in a send when it was skipped, and has been accepted.
  void overrule(Settlement skip, Position position, Time now);
  /// Turning it off drops the notices that wait.
  void announce_skips(bool announces, Time now);
  /// Lets the lane go on without its first event's notice.
  void drop_notice(const Lane& lane, Time now);

  /// With the lanes in position order.
  Snapshot snapshot() const;
  const Changes& changes() const { return changes_; }
  void mark_saved();
  /// The events that have died since the last call, and are still dead.
  std::vector<Publication> take_dead_letters();

 private:
  void index(const Lane& lane);
  void unindex(const Lane& lane);
  /// With no history.
  void restart(const Lane& lane, Version version, Position position);
  Result<std::vector<const Lane*>> choose(
      const std::optional<std::vector<Position>>& positions) const;

  Cursor cursor_;
  absl::node_hash_map<std::string, Lane> lanes_;
  LaneSet schedule_;
  LaneSet suspects_;
  LaneSet doubted_;
  Changes changes_;
  std::vector<std::string> newly_dead_;
  std::vector<Settlement> fresh_skips_;
  bool has_outdated_reads_ = false;
};

}  // namespace stela::delivery
