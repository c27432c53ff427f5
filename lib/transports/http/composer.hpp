#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "cloudevents/message_encoder.hpp"
#include "transports/http/authentication.hpp"
#include "transports/http/request.hpp"

namespace stela::http {

/// Writes events into requests. It borrows its arguments.
class Composer {
 public:
  Composer(const Address& address, const WebhookOptions& options);

  void name_sender(const Sender& sender) {
    encoder_.name_sender(sender.store_id, sender.store_epoch, sender.forked_after);
  }
  /// Reads the secrets again, so that they can change without a restart.
  Result<void> refresh_secrets();
  /// What an answer must not be quoted with.
  const std::vector<std::string>& secrets() const { return secrets_; }

  /// The transport's own topic: its URL's origin, and a digest of the path, which may be secret.
  const std::string& topic() const { return topic_; }
  bool can_reach(std::string_view topic) const { return topic == topic_ || is_plain_path(topic); }

  /// Takes one message from the front of `queue`, or if `may_batch` as many of one topic as fit.
  void fill(Request& request, std::deque<Message*>& queue, bool may_batch);

 private:
  void write_single(Request& request);
  void write_batch(Request& request, std::deque<Message*>& queue, std::size_t most);
  void sign(Request& request);

  const Address& address_;
  const WebhookOptions& options_;
  MessageEncoder encoder_;
  std::string topic_;
  std::string url_;
  Keys keys_;
  std::vector<std::pair<std::string_view, std::string>> headers_;
  std::vector<std::string> secrets_;
};

}  // namespace stela::http
