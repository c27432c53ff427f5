#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <stop_token>

#include "base/arena.hpp"
#include "cloudevents/binding.hpp"
#include "transports/kafka/client.hpp"

namespace stela::kafka_client {

/// The bytes that a record takes in a batch, at most.
std::size_t record_bytes(std::string_view key, const WireMessage& wire);

/// Sends one round of records at a time. After any failure it is spent, and must be discarded.
class Producer : public Client {
 public:
  struct Flight {
    Message* message;
    /// Stays `in_flight` until the broker has answered.
    rd_kafka_resp_err_t error = in_flight;
    std::int32_t partition = RD_KAFKA_PARTITION_UA;
  };

  static constexpr rd_kafka_resp_err_t in_flight = RD_KAFKA_RESP_ERR__IN_PROGRESS;

  ~Producer() override;

  /// `max_batch_bytes` may lower the setting.
  Result<void> start(const Target& target, std::size_t max_batch_bytes);

  /// How much is sure to go in one record batch.
  std::size_t batch_bytes() const { return batch_bytes_; }

  void begin_round();
  /// Queues a copy. False if it could not, and then the outcome or a flight says why.
  bool add(Message& message, std::string_view key, const WireMessage& wire);
  /// Sends what is queued, and waits until all is answered or there is no hope.
  void finish_round(std::chrono::milliseconds patience, const std::stop_token& stop);

  const std::deque<Flight>& flights() const { return flights_; }
  /// Whether a broker has ever accepted a record from it.
  bool has_delivered() const { return has_delivered_; }

 private:
  static void on_report(rd_kafka_t* handle, const rd_kafka_message_t* report, void* opaque);
  const char* keep(std::string_view value);

  std::size_t batch_bytes_ = 0;
  std::size_t max_message_bytes_ = 0;
  /// A deque, since librdkafka holds their addresses.
  std::deque<Flight> flights_;
  /// The round's values. Having librdkafka copy each costs far more, in its allocator.
  Arena values_;
  std::size_t unanswered_ = 0;
  bool has_delivered_ = false;
  std::int64_t round_time_ms_ = 0;
};

}  // namespace stela::kafka_client
