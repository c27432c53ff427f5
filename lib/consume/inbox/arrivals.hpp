#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <stela/consume/consumer.hpp>

#include "base/doorbell.hpp"
#include "consume/receiver.hpp"

namespace stela::consume {

/// The messages that a source has brought and the broker still holds. Each stays until every
/// handler has handled or parked it, durably, and is then acknowledged. Thread-safe.
class Arrivals final : public Intake {
 public:
  struct Held {
    RecordedEvent event;
    std::string error;
  };

  Arrivals(Store store, std::shared_ptr<Source> source, std::size_t handlers,
           const ConsumerOptions& options);
  virtual ~Arrivals() = default;

  bool has_room() const override;
  Receipt accept(const Inbound& message) override;
  void caught_up() override;
  void set_trouble(std::string_view why) override;

  /// Rings when there is more for a handler.
  const std::shared_ptr<Doorbell>& doorbell(std::size_t handler) const {
    return doorbells_[handler];
  }
  Receipt last() const { return last_; }
  /// Visits those from `first` to `last` that it still has. The visitor must not call back.
  void read(Receipt first, Receipt last, Visitor<Receipt, const Held&> visit) const;
  /// The handler has no more need of the messages up to `through`.
  void release(std::size_t handler, Receipt through);

  /// The source's run has returned this.
  void end(Result<void> outcome);
  Result<void> wait_until_caught_up(Deadline deadline);
  Result<void> wait_until_ended(Deadline deadline);

  /// Without the name and the inboxes.
  ConsumerStatus status() const;
  /// Without the name.
  Reception reception() const;

 private:
  Held hold(const Inbound& message) const;

  Store store_;
  std::shared_ptr<Source> source_;
  Destination origin_;
  std::size_t max_messages_;
  std::size_t max_bytes_;
  std::vector<std::shared_ptr<Doorbell>> doorbells_;

  /// Keeps acknowledgements in order, without making the source wait for its own call.
  std::mutex releasing_;
  std::vector<Receipt> released_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Held> held_;
  std::size_t bytes_ = 0;
  Receipt acknowledged_;
  std::atomic<Receipt> last_;
  bool caught_up_ = false;
  std::string trouble_;
  std::optional<Result<void>> ended_;
};

}  // namespace stela::consume
