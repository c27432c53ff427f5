#include "transports/nats/feed.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace stela::nats_client {
namespace {

std::string_view reply_of(const Packet& packet) {
  const char* reply = natsMsg_GetReply(packet.get());
  return reply == nullptr ? "" : reply;
}

/// The subject is $JS.ACK.STREAM.CONSUMER.TRIES.SEQUENCE.NUMBER.TIME.REMAINING. In its longer form,
/// a domain and an account come before the stream.
Delivery delivery_of(Packet packet) {
  std::array<std::uint64_t, 12> parts{};
  std::size_t count = 0;
  for (std::string_view rest = reply_of(packet); !rest.empty() && count < parts.size();) {
    const std::string_view part = rest.substr(0, rest.find('.'));
    parts[count++] = parse_number<std::uint64_t>(part).value_or(0);
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
  }
  const std::size_t first = count > 9 ? 7 : 5;
  return {std::move(packet), parts[first], parts[first + 1],
          Time(std::chrono::nanoseconds(parts[first + 2])), parts[first + 3]};
}

Error missed() { return {ErrorCode::io, "a message from JetStream went missing on its way"}; }

}  // namespace

Feed::Feed(Connection& connection, const Attachment& attachment)
    : connection_(connection),
      attachment_(attachment),
      is_gathering_(attachment.unacknowledged != 0),
      has_caught_up_(attachment.unacknowledged + attachment.undelivered == 0) {}

Result<void> Feed::add(Packet packet) {
  if (!reply_of(packet).starts_with("$JS.ACK.")) return add_signal(packet);
  Delivery delivery = delivery_of(std::move(packet));
  if (delivery.number > last_number_.value_or(attachment_.deliveries) + 1) return missed();
  last_number_ = delivery.number;
  waiting_.push_back(std::move(delivery));
  if (is_gathering_ && waiting_.size() >= attachment_.unacknowledged) end_gathering();
  return {};
}

Result<void> Feed::add_signal(const Packet& packet) {
  if (header_of(packet, "Status") != "100") {
    return make_error(ErrorCode::io, "JetStream ended the consumer: {}",
                      header_of(packet, "Description"));
  }
  std::string flow_subject(reply_of(packet));
  if (flow_subject.empty()) flow_subject = header_of(packet, "Nats-Consumer-Stalled");
  if (!flow_subject.empty() && (is_gathering_ || waiting_.empty())) {
    release_flow(flow_subject);
  } else if (!flow_subject.empty()) {
    waiting_.back().flow_subject = std::move(flow_subject);
  } else if (const auto sent =
                 parse_number<std::uint64_t>(header_of(packet, "Nats-Last-Consumer"))) {
    if (*sent > last_number_.value_or(attachment_.deliveries)) return missed();
    // The server is idle, so the others were acknowledged late, or deleted.
    if (is_gathering_) {
      end_gathering();
      has_caught_up_ = waiting_.empty();
    }
    const auto passed = parse_number<std::uint64_t>(header_of(packet, "Nats-Last-Stream"));
    if (passed >= attachment_.end && last_sequence_ < attachment_.end) note_end_passed();
  }
  return {};
}

// The stream's last messages were deleted before their turn, so none has said that it is the last.
void Feed::note_end_passed() {
  attachment_.end = 0;
  if (waiting_.empty()) {
    has_caught_up_ = true;
  } else {
    waiting_.back().remaining = 0;
  }
}

void Feed::end_gathering() {
  is_gathering_ = false;
  std::ranges::sort(waiting_, {}, &Delivery::sequence);
  // Each says that nothing new remains, but only after the last is that all.
  for (std::size_t index = 0; index + 1 < waiting_.size(); ++index) ++waiting_[index].remaining;
}

std::optional<Delivery> Feed::take() {
  while (!is_gathering_ && !waiting_.empty()) {
    Delivery delivery = std::move(waiting_.front());
    waiting_.pop_front();
    if (!delivery.flow_subject.empty()) release_flow(delivery.flow_subject);
    if (delivery.sequence <= last_sequence_) continue;  // the wait for its acknowledgement ran out
    // Under steady load something always remains, so the end as first seen counts too.
    const bool passes_end =
        last_sequence_ < attachment_.end && delivery.sequence >= attachment_.end;
    has_caught_up_ |= delivery.remaining == 0 || passes_end;
    last_sequence_ = delivery.sequence;
    return delivery;
  }
  return std::nullopt;
}

void Feed::release_flow(const std::string& subject) {
  natsConnection_Publish(connection_.handle(), subject.c_str(), nullptr, 0);
}

}  // namespace stela::nats_client
