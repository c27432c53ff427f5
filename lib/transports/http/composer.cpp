#include "transports/http/composer.hpp"

#include <array>
#include <openssl/sha.h>

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "base/percent.hpp"

namespace stela::http {
namespace {

/// Many servers take no more.
constexpr std::size_t batch_bytes = 1 << 20;

Message* take_front(std::deque<Message*>& queue) {
  Message* front = queue.front();
  queue.pop_front();
  return front;
}

/// Each value of a query, as written and decoded. A short one is no key, and is common in prose.
void add_query_values(std::vector<std::string>& secrets, const std::string& query) {
  for (const std::string& parameter : std::vector<std::string>(absl::StrSplit(query, '&'))) {
    const std::string value = parameter.substr(parameter.find_first_of("=?", 1) + 1);
    if (value.size() < 4) continue;
    secrets.push_back(value);
    append_percent_decoded(secrets.emplace_back(), value);
  }
}

/// The whole path, and each part of it that is long enough to be a key.
void add_path(std::vector<std::string>& secrets, const std::string& path) {
  if (path.size() > 4) secrets.push_back(path);
  for (const std::string& part : std::vector<std::string>(absl::StrSplit(path, '/'))) {
    if (part.size() < 12) continue;
    secrets.push_back(part);
    append_percent_decoded(secrets.emplace_back(), part);
  }
}

/// Tells paths apart without showing them. The query is left out, so a key in it can be replaced.
std::string topic_of(const Address& address) {
  if (address.path == "/") return address.origin;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(address.path.data()), address.path.size(),
         digest.data());
  return fmt::format("{}/...{:02x}", address.origin, fmt::join(std::span(digest).first(4), ""));
}

}  // namespace

Composer::Composer(const Address& address, const WebhookOptions& options)
    : address_(address),
      options_(options),
      encoder_(http_binding, options.mode),
      topic_(topic_of(address)) {}

Result<void> Composer::refresh_secrets() {
  keys_ = STELA_TRY(Keys::reveal(options_));
  headers_.clear();
  secrets_ = {STELA_TRY(options_.credentials.password.reveal())};
  if (const std::string& authorization = keys_.authorization(); !authorization.empty()) {
    headers_.emplace_back("Authorization", authorization);
    secrets_.push_back(authorization.substr(authorization.find(' ') + 1));
  }
  for (const auto& [name, secret] : options_.headers) {
    headers_.emplace_back(name, STELA_TRY(reveal_for_header("header " + name, secret)));
    secrets_.push_back(headers_.back().second);
  }
  add_query_values(secrets_, address_.query);
  add_path(secrets_, address_.path);
  return {};
}

void Composer::fill(Request& request, std::deque<Message*>& queue, bool may_batch) {
  request.reset();
  request.messages.push_back(take_front(queue));
  if (options_.batch == 1) {
    write_single(request);
  } else {
    write_batch(request, queue, may_batch ? options_.batch : 1);
  }
  for (const auto& [name, value] : headers_) request.add_header(name, value);
  if (keys_.signs()) sign(request);
  const std::string_view topic = request.messages.front()->topic;
  url_.assign(address_.origin).append(topic == topic_ ? address_.path : topic);
  request.seal(url_.append(address_.query));
}

void Composer::write_single(Request& request) {
  const WireMessage wire = encoder_.encode(request.messages.front()->event);
  request.body() = wire.body;
  for (const auto& [name, value] : wire.headers) request.add_header(name, value);
  if (wire.content_type.empty()) {
    request.omit_header("Content-Type");
  } else {
    request.add_header("Content-Type", wire.content_type);
  }
}

void Composer::write_batch(Request& request, std::deque<Message*>& queue, std::size_t most) {
  const Message& first = *request.messages.front();
  std::string& body = request.body();
  body.assign("[").append(encoder_.encode(first.event).body);
  while (request.messages.size() < most && !queue.empty() && queue.front()->topic == first.topic) {
    const std::string_view next = encoder_.encode(queue.front()->event).body;
    if (body.size() + next.size() + 2 > batch_bytes) break;
    body.append(",").append(next);
    request.messages.push_back(take_front(queue));
  }
  body += ']';
  request.add_header("Content-Type", batch_content_type);
}

void Composer::sign(Request& request) {
  std::string id;
  for (const Message* message : request.messages) append_identity(id, message->event);
  if (request.messages.size() > 1) append_digest(id, std::exchange(id, "batch-"));
  const std::string timestamp = std::to_string(seconds_since_1970());
  request.add_header(SignedParts::id_header, id);
  request.add_header(SignedParts::timestamp_header, timestamp);
  request.add_header(SignedParts::signature_header, keys_.sign({id, timestamp, request.body()}));
}

}  // namespace stela::http
