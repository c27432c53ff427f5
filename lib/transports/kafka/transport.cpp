#include <algorithm>

#include <absl/container/flat_hash_set.h>

#include "base/errors.hpp"
#include "cloudevents/message_encoder.hpp"
#include "transport/abandonable.hpp"
#include "transport/notices.hpp"
#include "transport/rounds.hpp"
#include "transports/kafka/producer.hpp"

// Idempotence alone lets later records pass one that was refused or timed out. So a stream has
// several events in flight only when two things each prevent that:
//
// - They fit one record batch, which the broker takes whole or not at all. Nothing leaves before a
//   batch is full or the round is flushed.
// - Should librdkafka split them nonetheless, the partition has just accepted a record from this
//   producer, and so refuses a gap in its sequence numbers. With the gapless guarantee, and no
//   time-outs of its own, librdkafka never renumbers around a failure.
namespace stela::kafka_client {
namespace {

constexpr std::chrono::milliseconds brief_wait(1000);

std::string_view key_of(const EventView& event) {
  const auto chosen =
      std::ranges::find(event.attributes, partition_key_attribute, &AttributeView::name);
  return chosen == event.attributes.end() || chosen->value.empty() ? event.stream : chosen->value;
}

bool same_partition(const Message& left, const Message& right) {
  return left.topic == right.topic && key_of(left.event) == key_of(right.event);
}

bool is_too_large(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
         error == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

/// Whether some record of the batch is to blame. For a bad timestamp, the relay's clock is.
bool is_refusal(rd_kafka_resp_err_t error) {
  return is_too_large(error) || error == RD_KAFKA_RESP_ERR_INVALID_RECORD ||
         error == RD_KAFKA_RESP_ERR_INVALID_MSG_SIZE || error == RD_KAFKA_RESP_ERR_POLICY_VIOLATION;
}

class KafkaTransport final : public Transport {
 public:
  explicit KafkaTransport(Target target)
      : target_(std::move(target)), encoder_(kafka_binding, target_.options.mode) {}
  ~KafkaTransport() override { discard(producer_); }

  Destination destination() const override { return {"kafka", target_.topic}; }
  BatchLimits limits() const override {
    return {.max_events = 6000, .max_bytes = 4 << 20, .keeps_order = true};
  }
  bool feeds_followers() const override { return true; }

  Result<void> check(std::string_view topic) const override { return check_topic(topic); }

  Result<void> open(const Sender& sender) override {
    encoder_.name_sender(sender.store_id, sender.store_epoch, sender.forked_after);
    discard(producer_);
    return prepare_producer();
  }

  void send(std::span<Message> batch, std::stop_token stop) override {
    suspects_.clear();
    producers_used_ = 0;
    rounds_.start(batch);
    for (bool goes_on = true; rounds_.advance() && goes_on && !stop.stop_requested();) {
      if (const Result<void> ready = prepare_producer(); !ready) {
        return rounds_.decline_all(Outcome::unavailable(ready.error().message));
      }
      fill_round();
      await_round(stop);
      // A new producer may overlap nothing in this batch, so it only looks for the culprit.
      goes_on = settle_round(stop) && (producers_used_ == 1 || !suspects_.empty());
    }
  }

 private:
  using Flight = Producer::Flight;

  Result<void> prepare_producer() {
    if (producer_) {
      // librdkafka reports that it is cut off only once, so what happened while idle must not
      // count.
      rd_kafka_poll(producer_->handle(), 0);
      if (!producer_->is_cut_off() && producer_->fatal_error().empty()) {
        producers_used_ = std::max(producers_used_, 1);
        return {};
      }
      discard(producer_);
    }
    auto producer = std::make_unique<Producer>();
    STELA_TRY(producer->start(target_, max_batch_bytes_));
    producer_ = std::move(producer);
    ++producers_used_;
    return {};
  }

  void fill_round() {
    producer_->begin_round();
    std::size_t bytes = 0;
    bool is_closed = false;
    bool may_overlap = false;
    rounds_.offer([&](const Rounds::Turn& turn) {
      Message& message = turn.message;
      const bool goes_alone = !suspects_.empty() && suspects_.contains(&message);
      if (is_closed || (goes_alone && bytes != 0)) return false;
      const bool follows = turn.previous != nullptr && same_partition(*turn.previous, message);
      may_overlap = follows && (turn.overlaps ? may_overlap : producers_used_ == 1);
      if (turn.overlaps && (!may_overlap || bytes >= producer_->batch_bytes())) return false;
      const std::string_view key = key_of(message.event);
      const WireMessage wire = encoder_.encode(message.event);
      bytes += record_bytes(key, wire);
      if (turn.overlaps && bytes > producer_->batch_bytes()) return false;
      is_closed = goes_alone;
      return producer_->add(message, key, wire);
    });
  }

  // Records for a partition without a leader wait with no report, and all other streams with them.
  void await_round(const std::stop_token& stop) {
    const auto [time_to_connect, patience] = target_.options.timeouts;
    const std::chrono::milliseconds moment = std::min(patience, brief_wait);
    const auto& flights = producer_->flights();
    leaderless_.reset();
    std::chrono::milliseconds waited(0);
    std::string_view topic;
    // A producer that has yet to deliver may be silent only because it is still connecting.
    do {
      producer_->finish_round(moment, stop);
      waited += moment;
      const auto waiting = std::ranges::find(flights, Producer::in_flight, &Flight::error);
      if (waiting == flights.end() || stop.stop_requested() || producer_->is_cut_off()) return;
      topic = waiting->message->topic;
    } while (!producer_->has_delivered() && waited < std::min(time_to_connect, patience));
    leaderless_ = producer_->find_leaderless(*producer_->topic(topic), moment);
    if (!leaderless_ && patience > waited) producer_->finish_round(patience, stop);
  }

  /// False if the rest of the batch should go back to the relay.
  bool settle_round(const std::stop_token& stop) {
    std::vector<Flight> refused;
    std::vector<Flight> lost;
    for (const Flight& flight : producer_->flights()) {
      if (flight.error == RD_KAFKA_RESP_ERR_NO_ERROR) {
        flight.message->outcome.verdict = Verdict::accepted;
        if (!suspects_.empty()) suspects_.erase(flight.message);
      } else {
        (is_refusal(flight.error) ? refused : lost).push_back(flight);
      }
    }
    if (refused.empty() && lost.empty()) {
      producer_->forget_trouble();
      return true;
    }
    // A refusal ends the producer, and so takes other batches with it. They are simply sent again.
    if (refused.empty() && !stop.stop_requested()) {
      const Outcome outage = Outcome::unavailable(describe_loss(lost.front()));
      for (const Flight& flight : lost) flight.message->outcome = outage;
    }
    if (refused.size() == 1) blame(refused.front());
    if (refused.size() > 1) suspect(refused);
    discard(producer_);
    return refused.size() > 1;
  }

  std::string describe_loss(const Flight& flight) const {
    std::string cause = producer_->fatal_error();
    if (cause.empty() && flight.error != Producer::in_flight)
      cause = rd_kafka_err2str(flight.error);
    if (cause.empty() && producer_->is_cut_off()) {
      return producer_->explained("Kafka cannot be reached");
    }
    if (cause.empty() && leaderless_)
      cause = fmt::format("partition {} has no leader", *leaderless_);
    if (cause.empty()) {
      // Messages for a topic that is forbidden can wait without any report.
      const auto asked =
          producer_->count_partitions(*producer_->topic(flight.message->topic), brief_wait);
      cause = producer_->explained("its answer timed out");
      if (!asked) cause += fmt::format(" ({})", asked.error().message);
    }
    return fmt::format("Kafka does not take messages for {}: {}", flight.message->topic, cause);
  }

  static void blame(const Flight& flight) {
    flight.message->outcome = {
        is_too_large(flight.error) ? Verdict::unsendable : Verdict::rejected,
        fmt::format("Kafka refused the message: {}", rd_kafka_err2str(flight.error))};
  }

  void suspect(const std::vector<Flight>& refused) {
    absl::flat_hash_set<std::pair<std::string_view, std::int32_t>> partitions;
    bool batch_was_too_large = false;
    for (const Flight& flight : refused) {
      suspects_.insert(flight.message);
      batch_was_too_large |= is_too_large(flight.error) &&
                             !partitions.emplace(flight.message->topic, flight.partition).second;
    }
    // The topic's limit is below the batch size, and would otherwise be hit again and again.
    if (batch_was_too_large)
      max_batch_bytes_ = std::max<std::size_t>(producer_->batch_bytes() / 2, 1);
  }

  Target target_;
  MessageEncoder encoder_;
  Rounds rounds_;
  std::unique_ptr<Producer> producer_;
  /// For this batch. What an earlier one had accepted says nothing about the present one.
  int producers_used_ = 0;
  std::size_t max_batch_bytes_ = SIZE_MAX;
  /// The partition that the last round was given up for.
  std::optional<std::int32_t> leaderless_;
  /// Those of a refused record batch, which go one by one until the culprit is found.
  absl::flat_hash_set<const Message*> suspects_;
};

}  // namespace
}  // namespace stela::kafka_client

std::shared_ptr<stela::Transport> stela::kafka(std::string servers, std::string topic,
                                               KafkaOptions options) {
  return std::make_shared<kafka_client::KafkaTransport>(
      kafka_client::Target{std::move(servers), std::move(topic), std::move(options)});
}
