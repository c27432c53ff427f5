#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include <stela/transport/transport.hpp>

namespace stela::conformance {

/// Stands between a relay and the transport, and notes answers that a relay would paper over.
class Witness final : public Transport {
 public:
  explicit Witness(std::shared_ptr<Transport> transport) : transport_(std::move(transport)) {}

  Destination destination() const override { return transport_->destination(); }
  BatchLimits limits() const override { return transport_->limits(); }
  Result<void> check(std::string_view topic) const override { return transport_->check(topic); }
  Result<void> open(const Sender& sender) override { return transport_->open(sender); }
  void send(std::span<Message> batch, std::stop_token stop) override;

  /// The first answer that blamed a sound event, or gave no outcome. Empty if there was none.
  std::string misconduct() const;
  /// The last reason for which a message was not accepted.
  std::string last_error() const;

  /// How many whole batches found the destination unavailable.
  std::size_t outages() const { return outages_; }

 private:
  void examine(std::span<const Message> batch, bool is_stopping);

  std::shared_ptr<Transport> transport_;
  std::atomic<std::size_t> outages_ = 0;
  mutable std::mutex mutex_;
  std::string misconduct_;
  std::string last_error_;
};

}  // namespace stela::conformance
