#include "transports/kafka/producer.hpp"

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"
#include "transport/answer_wait.hpp"

namespace stela::kafka_client {
namespace {

constexpr std::string_view content_type_header = "content-type";
/// Generous bounds on what the protocol adds.
constexpr std::size_t header_overhead = 10;
constexpr std::size_t record_overhead = 64;
constexpr std::size_t request_overhead = 1024;

rd_kafka_headers_t* headers_of(const WireMessage& wire) {
  rd_kafka_headers_t* headers = rd_kafka_headers_new(wire.headers.size() + 1);
  const auto add = [&](std::string_view name, std::string_view value) {
    rd_kafka_header_add(headers, name.data(), std::ssize(name), value.data(), std::ssize(value));
  };
  if (!wire.content_type.empty()) add(content_type_header, wire.content_type);
  for (const auto& [name, value] : wire.headers) add(name, value);
  return headers;
}

}  // namespace

std::size_t record_bytes(std::string_view key, const WireMessage& wire) {
  std::size_t bytes = record_overhead + key.size() + wire.body.size();
  bytes += header_overhead + content_type_header.size() + wire.content_type.size();
  for (const auto& [name, value] : wire.headers) {
    bytes += header_overhead + name.size() + value.size();
  }
  return bytes;
}

Producer::~Producer() {
  if (handle() != nullptr) {
    rd_kafka_purge(handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  }
  destroy();  // before the values that it may still be sending
}

Result<void> Producer::start(const Target& target, std::size_t max_batch_bytes) {
  Config config = STELA_TRY(producer_config(target));
  max_message_bytes_ = number_in(config, "message.max.bytes");
  const std::size_t bytes =
      std::min({number_in(config, "batch.size"), max_message_bytes_, max_batch_bytes});
  rd_kafka_conf_set(config.get(), "batch.size", std::to_string(bytes).c_str(), nullptr, 0);
  batch_bytes_ = bytes - std::min(bytes, request_overhead);
  rd_kafka_conf_set_dr_msg_cb(config.get(), on_report);
  STELA_TRY(create(RD_KAFKA_PRODUCER, std::move(config)));
  STELA_TRY(topic(target.topic));
  return {};
}

void Producer::begin_round() {
  flights_.clear();
  values_.clear();
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  round_time_ms_ = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

bool Producer::add(Message& message, std::string_view key, const WireMessage& wire) {
  const Result<rd_kafka_topic_t*> destination = topic(message.topic);
  if (!destination) {
    message.outcome = Outcome::unavailable(destination.error().message);
    return false;
  }
  Flight& flight = flights_.emplace_back(Flight{&message});
  rd_kafka_headers_t* headers = headers_of(wire);
  // By the binding, an event without data has no value at all.
  const char* value = wire.body.empty() ? nullptr : keep(wire.body);
  const rd_kafka_resp_err_t error = rd_kafka_producev(
      handle(), RD_KAFKA_VTYPE_RKT, *destination, RD_KAFKA_VTYPE_KEY, key.data(), key.size(),
      RD_KAFKA_VTYPE_VALUE, value, wire.body.size(), RD_KAFKA_VTYPE_HEADERS, headers,
      RD_KAFKA_VTYPE_TIMESTAMP, round_time_ms_, RD_KAFKA_VTYPE_OPAQUE, &flight, RD_KAFKA_VTYPE_END);
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
    ++unanswered_;
    // A report frees its record's memory, for the next ones to use while it is still in the cache.
    if (flights_.size() % 128 == 0) rd_kafka_poll(handle(), 0);
    return true;
  }
  rd_kafka_headers_destroy(headers);
  flight.error = error;
  if (error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
    flights_.pop_back();
    message.outcome = Outcome::unsendable(
        fmt::format("the message is too large: it has about {} bytes, and the Kafka setting "
                    "message.max.bytes is {}",
                    record_bytes(key, wire), max_message_bytes_));
  }
  return false;
}

const char* Producer::keep(std::string_view value) {
  return static_cast<const char*>(
      std::memcpy(values_.allocate(value.size()), value.data(), value.size()));
}

void Producer::finish_round(std::chrono::milliseconds patience, const std::stop_token& stop) {
  constexpr int longest_nap_ms = 50;
  for (AnswerWait wait(patience, stop); unanswered_ != 0 && !is_cut_off() && !wait.is_over();) {
    const std::size_t before = unanswered_;
    rd_kafka_flush(handle(), longest_nap_ms);
    if (unanswered_ != before) wait.answered();
  }
}

void Producer::on_report(rd_kafka_t* /*handle*/, const rd_kafka_message_t* report, void* opaque) {
  Flight& flight = *static_cast<Flight*>(report->_private);
  flight.error = report->err;
  flight.partition = report->partition;
  auto& producer = *static_cast<Producer*>(static_cast<Client*>(opaque));
  --producer.unanswered_;
  producer.has_delivered_ |= report->err == RD_KAFKA_RESP_ERR_NO_ERROR;
}

}  // namespace stela::kafka_client
