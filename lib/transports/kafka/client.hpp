#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "transports/kafka/settings.hpp"

namespace stela::kafka_client {

Result<void> checked(rd_kafka_resp_err_t error);

/// A librdkafka handle, and the trouble that it has reported when polled.
class Client {
 public:
  Client() = default;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  virtual ~Client() = default;

  /// It connects in the background. Callbacks receive this object as their opaque pointer.
  Result<void> create(rd_kafka_type_t type, Config config);

  rd_kafka_t* handle() const { return handle_.get(); }
  /// Lives as long as the client.
  Result<rd_kafka_topic_t*> topic(std::string_view name);
  /// Asks a broker, and may be called from any thread. 0 if there is no such topic.
  Result<std::int32_t> count_partitions(rd_kafka_topic_t* topic,
                                        std::chrono::milliseconds patience) const;

  /// Asks a broker for a partition that it knows to have no leader. Silence names none.
  std::optional<std::int32_t> find_leaderless(rd_kafka_topic_t* topic,
                                              std::chrono::milliseconds patience) const;

  /// Whether every connection has failed since `forget_trouble`.
  bool is_cut_off() const { return is_cut_off_; }
  /// `what`, and the last error if there was one.
  std::string explained(std::string_view what) const;
  void forget_trouble();

  /// Why the handle can do no more. Empty while it can.
  std::string fatal_error() const;

 protected:
  /// Ends librdkafka's threads.
  void destroy() {
    topics_.clear();
    handle_.reset();
  }

 private:
  using Metadata = std::unique_ptr<const rd_kafka_metadata_t, Destroy<rd_kafka_metadata_destroy>>;

  Result<Metadata> ask_about(rd_kafka_topic_t* topic, std::chrono::milliseconds patience) const;
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* opaque);

  bool is_cut_off_ = false;
  std::string last_error_;
  std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> handle_{nullptr, rd_kafka_destroy};
  std::map<std::string, std::unique_ptr<rd_kafka_topic_t, Destroy<rd_kafka_topic_destroy>>,
           std::less<>>
      topics_;
};

}  // namespace stela::kafka_client
