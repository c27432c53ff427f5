#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include <stela/transport/source.hpp>

#include "base/doorbell.hpp"
#include "base/event_buffer.hpp"
#include "consume/receiver.hpp"

namespace stela::following {

/// Messages that came one after another.
struct Batch {
  EventBuffer events;
  /// For each event, its place in `senders`.
  std::vector<std::uint32_t> sender_places;
  std::vector<Sender> senders;
  /// Of the message before the first.
  Receipt after;
  /// Of the first event.
  std::optional<Time> first_time;
  /// With these, the source has caught up.
  bool catches_up = false;

  std::size_t size() const { return sender_places.size(); }
};

/// Gathers the next batch on the source's thread, while the last one is being committed.
class Inlet final : public Intake {
 public:
  explicit Inlet(std::string topic) : topic_(std::move(topic)) {}
  virtual ~Inlet() = default;

  bool has_room() const override;
  Receipt accept(const Inbound& message) override;
  void caught_up() override;
  void set_trouble(std::string_view why) override;

  /// Replaces `batch` with what has come since the last call.
  void take(Batch& batch);
  /// The batch that was taken is about to be acknowledged.
  void make_room();

  /// Rings when there is something to take.
  Doorbell& doorbell() { return doorbell_; }
  consume::Reception reception() const;

 private:
  std::string topic_;
  std::string label_ = "following " + topic_;
  Doorbell doorbell_;
  mutable std::mutex mutex_;
  Batch gathered_;
  std::size_t taken_events_ = 0;
  std::size_t taken_bytes_ = 0;
  std::optional<Time> first_taken_time_;
  std::string trouble_;
  bool has_warned_of_stranger_ = false;
};

}  // namespace stela::following
