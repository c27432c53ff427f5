#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include <stela/transport/transport.hpp>

namespace stela {

/// Lets a transport keep order by sending a batch in rounds. It waits for a round's outcomes before
/// the next, and decides for itself when a stream may have several events in one.
class Rounds {
 public:
  struct Turn {
    Message& message;
    /// The one before it in its stream, if the batch has one.
    const Message* previous;
    /// Whether that one is in this round, and was the last taken. If not, it has been accepted.
    bool overlaps;
  };

  void start(std::span<Message> batch);

  /// Drops each stream whose first open message has been declined, and leaves the rest of it
  /// unsent. False if no stream is left.
  bool advance();

  /// Offers each stream's open messages in order, until `take` returns false for one.
  void offer(Visitor<const Turn&> take);
  /// Gives `outcome` to each stream's first open message.
  void decline_all(const Outcome& outcome);

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Stream {
    std::uint32_t first_open;
    std::uint32_t last_accepted = none;
  };

  /// Of a tenant and a stream.
  using Name = std::pair<std::string_view, std::string_view>;

  struct HashName {
    std::size_t operator()(const Name& name) const;
  };

  bool advance(Stream& stream);
  /// A large batch has left the cache by its turn. This fetches one event, and the text of another.
  void prefetch(std::size_t later, std::size_t sooner) const;
  void prefetch_names(std::size_t index) const;

  std::span<Message> batch_;
  std::vector<Stream> streams_;
  /// For each message, the next of its stream.
  std::vector<std::uint32_t> successors_;
  absl::flat_hash_map<Name, std::uint32_t, HashName> latest_;
};

}  // namespace stela
