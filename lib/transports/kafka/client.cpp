#include "transports/kafka/client.hpp"

#include <array>
#include <span>
#include <syslog.h>

#include "base/errors.hpp"
#include "base/log.hpp"

namespace stela::kafka_client {
namespace {

/// The relay or consumer reports what matters, so these are only details. But librdkafka tells
/// nowhere else that it has left its offset.
void on_log(const rd_kafka_t* /*handle*/, int level, const char* facility, const char* text) {
  if (level <= LOG_WARNING && std::string_view(facility) == "OFFSET") {
    log(LogLevel::warning,
        fmt::format("Kafka no longer has the next record, so reading goes on from the oldest; "
                    "what its retention has deleted is skipped ({})",
                    text));
  } else {
    log(LogLevel::info, fmt::format("librdkafka: {}: {}", facility, text));
  }
}

}  // namespace

Result<void> checked(rd_kafka_resp_err_t error) {
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return {};
  return Error{ErrorCode::io, rd_kafka_err2str(error)};
}

Result<void> Client::create(rd_kafka_type_t type, Config config) {
  rd_kafka_conf_set_opaque(config.get(), this);
  rd_kafka_conf_set_log_cb(config.get(), on_log);
  rd_kafka_conf_set_error_cb(config.get(), on_error);
  std::array<char, 512> why{};
  handle_.reset(rd_kafka_new(type, config.get(), why.data(), why.size()));
  if (!handle_) return make_error(ErrorCode::bad_input, "a Kafka setting is bad: {}", why.data());
  [[maybe_unused]] const auto* now_the_handles = config.release();
  return {};
}

Result<rd_kafka_topic_t*> Client::topic(std::string_view name) {
  if (const auto known = topics_.find(name); known != topics_.end()) return known->second.get();
  STELA_TRY(check_topic(name));
  const std::string text(name);
  rd_kafka_topic_t* made = rd_kafka_topic_new(handle(), text.c_str(), nullptr);
  if (made == nullptr) {
    return make_error(ErrorCode::bad_input, "the settings of the Kafka topic {} are bad: {}", name,
                      rd_kafka_err2str(rd_kafka_last_error()));
  }
  topics_[text].reset(made);
  return made;
}

Result<Client::Metadata> Client::ask_about(rd_kafka_topic_t* topic,
                                           std::chrono::milliseconds patience) const {
  const rd_kafka_metadata_t* found = nullptr;
  STELA_TRY(
      checked(rd_kafka_metadata(handle(), 0, topic, &found, static_cast<int>(patience.count()))));
  return Metadata(found);
}

Result<std::int32_t> Client::count_partitions(rd_kafka_topic_t* topic,
                                              std::chrono::milliseconds patience) const {
  const Metadata found = STELA_TRY(ask_about(topic, patience));
  if (found->topic_cnt != 1 || found->topics->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
    return 0;
  }
  STELA_TRY(checked(found->topics->err));
  return found->topics->partition_cnt;
}

std::optional<std::int32_t> Client::find_leaderless(rd_kafka_topic_t* topic,
                                                    std::chrono::milliseconds patience) const {
  const Result<Metadata> found = ask_about(topic, patience);
  if (!found || (*found)->topic_cnt != 1) return std::nullopt;
  const rd_kafka_metadata_topic_t& about = *(*found)->topics;
  for (const auto& partition : std::span(about.partitions, about.partition_cnt)) {
    if (partition.leader < 0) return partition.id;
  }
  return std::nullopt;
}

std::string Client::explained(std::string_view what) const {
  return fmt::format("{}{}{}", what, last_error_.empty() ? "" : ": ", last_error_);
}

void Client::forget_trouble() {
  is_cut_off_ = false;
  last_error_.clear();
}

std::string Client::fatal_error() const {
  std::array<char, 512> why{};
  rd_kafka_fatal_error(handle(), why.data(), why.size());
  return why.data();
}

void Client::on_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* opaque) {
  Client& client = *static_cast<Client*>(opaque);
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    client.is_cut_off_ = true;
  } else {
    client.last_error_ = reason;
  }
}

}  // namespace stela::kafka_client
