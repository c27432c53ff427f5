#pragma once

#include <atomic>
#include <deque>
#include <utility>

#include <stela/transport/source.hpp>

#include "transport/message_decoder.hpp"

namespace stela {

/// The messages that a source has handed over and not yet acknowledged to its broker. A `Tag` is
/// what the broker knows a message by. Only `acknowledge` is thread-safe.
template <class Tag>
class Receipts {
 public:
  explicit Receipts(HeaderBinding binding) : decoder_(binding) {}

  /// For a new `Source::run`, whose receipts start at 1 again.
  void restart() {
    waiting_.clear();
    last_ = {};
    acknowledged_ = 0;
  }

  /// Gives `intake` each event of the message.
  void hand_over(Intake& intake, const WireMessage& message, const Arrival& arrival, Tag tag) {
    decoder_.decode(message, arrival, [&](const Inbound& event) { last_ = intake.accept(event); });
    waiting_.emplace_back(last_, std::move(tag));
  }

  void acknowledge(Receipt through) { acknowledged_ = through.value; }

  /// Calls `settle` with the tag of each message whose events are all acknowledged, oldest first,
  /// and forgets it.
  void take_acknowledged(auto settle) {
    const Receipt through = acknowledged_.load();
    for (; !waiting_.empty() && waiting_.front().first <= through; waiting_.pop_front()) {
      settle(waiting_.front().second);
    }
  }

  /// For messages that the broker will deliver again whatever it is told, as after a reconnection.
  void forget_if(auto is_lost) {
    std::erase_if(waiting_, [&](const auto& entry) { return is_lost(entry.second); });
  }

  std::size_t size() const { return waiting_.size(); }
  bool empty() const { return waiting_.empty(); }

 private:
  MessageDecoder decoder_;
  /// Each with the receipt of its last event.
  std::deque<std::pair<Receipt, Tag>> waiting_;
  Receipt last_;
  std::atomic<std::uint64_t> acknowledged_ = 0;
};

}  // namespace stela
