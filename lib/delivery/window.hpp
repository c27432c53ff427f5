#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <stela/transport/transport.hpp>

#include "base/event_buffer.hpp"

namespace stela::delivery {

/// A message that has been read and not yet settled.
struct Parcel {
  const EventView* event = nullptr;
  std::string_view topic{};
  bool accepted = false;
  /// A notice is to go in the stored event's place.
  bool skipped = false;
};

/// A request to read a lane's events, and the answer.
struct LaneRead {
  std::string key{};
  std::string tenant{};
  std::string stream{};
  Version first{};
  /// The last version to read, if the lane is a single event.
  std::optional<Version> last{};

  /// The version after the last one examined, and a lower bound for its position.
  Version end{};
  Position end_position{};
  /// The lane has nothing more up to the cursor.
  bool exhausted = false;

  /// Whether `event` is one that was read for this lane.
  bool covers(const EventView& event) const {
    return event.version >= first && event.version < end && event.stream == stream &&
           event.context.tenant == tenant;
  }
};

/// The events that the machine works on at one time: those just past the cursor, or those of some
/// lanes. The machine plans it, the reader fills it, and the machine cuts it into batches.
struct Window {
  /// If there are none, the window is of new events.
  std::vector<LaneRead> lanes;
  /// New events lie after it, and lanes' events at or before it.
  Position cursor;
  /// New events: the last position that may be read. The reader lowers it to the last it examined.
  Position through;
  std::size_t max_events = 0;
  std::size_t max_bytes = 0;
  /// Only one event is to be sent.
  bool solo = false;

  EventBuffer stored;
  EventBuffer translated;
  /// In position order, or lane by lane.
  std::vector<Parcel> parcels;
  /// The parcels from here on only mark events that were read and must wait for another window.
  std::size_t sendable = 0;
  /// Why the first parcel cannot be sent: its filter or translation failed.
  std::optional<Outcome> fault;
};

/// Cuts a window's parcels into batches, lowest first. Where a stream's events may not overlap,
/// each becomes ready once the one before it has been in a batch, so every batch must be accepted
/// whole before the next is taken.
class Batcher {
 public:
  Batcher(BatchLimits limits, bool overlap) : limits_(limits), overlap_(overlap) {}

  void start(std::span<const Parcel> parcels);
  /// Indexes of parcels, in rising order. Empty when all have been taken.
  std::span<const std::uint32_t> next();

 private:
  void link_streams();
  void make_ready(std::uint32_t index) { ready_[index / 64] |= std::uint64_t{1} << (index % 64); }

  BatchLimits limits_;
  bool overlap_;
  std::span<const Parcel> parcels_;
  /// A bit for each parcel.
  std::vector<std::uint64_t> ready_;
  /// For each parcel, the next of its stream.
  std::vector<std::uint32_t> successors_;
  /// An open hash table of each stream's latest parcel.
  std::vector<std::uint32_t> latest_;
  std::vector<std::uint32_t> batch_;
};

}  // namespace stela::delivery
