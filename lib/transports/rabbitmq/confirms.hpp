#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include <stela/transport/transport.hpp>

namespace stela::amqp {

/// Turns a channel's confirms and returns into the outcomes of one batch. It does no I/O.
class Confirms {
 public:
  /// Borrows `message` until the batch ends.
  void published(Message& message, std::size_t body_bytes);
  /// Later answers for the messages so far are ignored.
  void end_batch();

  /// A return has no delivery tag, and comes before the acknowledgement of the same message.
  void returned(std::string_view message_id) { returned_.emplace(message_id); }
  /// `multiple` covers every earlier tag that has had no answer.
  void answered(std::uint64_t tag, bool multiple, bool is_ack);
  /// If `why` the channel closed is a message's size, makes those that large unsendable.
  bool blame_oversized(std::string_view why);

  std::size_t unanswered() const { return unanswered_; }

 private:
  struct Sent {
    /// Null once it has its outcome.
    Message* message;
    std::size_t body_bytes;
  };

  void settle(Sent& sent, bool is_ack);

  std::vector<Sent> sent_;
  std::uint64_t first_tag_ = 1;
  /// All before this index are settled.
  std::size_t oldest_ = 0;
  std::size_t unanswered_ = 0;
  absl::flat_hash_set<std::string> returned_;
};

}  // namespace stela::amqp
