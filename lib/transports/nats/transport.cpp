#include <utility>

#include "base/errors.hpp"
#include "base/pipe_signal_guard.hpp"
#include "cloudevents/message_encoder.hpp"
#include "transport/abandonable.hpp"
#include "transport/answer_wait.hpp"
#include "transport/rounds.hpp"
#include "transports/nats/headers.hpp"
#include "transports/nats/jetstream.hpp"

namespace stela::nats_client {
namespace {

/// A run of one stream starts at this length after its condition has failed, and doubles each
/// round.
constexpr std::size_t shortest_run = 1;
constexpr std::size_t max_batch_events = 8000;
/// JetStream's code, for which nats.c has no name.
constexpr auto headers_too_large = static_cast<jsErrCode>(10097);

/// Spares the usual answer its parsing.
bool is_plain_acknowledgement(std::string_view body) {
  constexpr std::string_view sequence = R"("seq":)";
  const std::size_t at = body.find(sequence);
  if (!body.starts_with(R"({"stream":)") || at == std::string_view::npos) return false;
  const std::string_view first_digit = body.substr(at + sequence.size(), 1);
  return first_digit >= "1" && first_digit <= "9" &&
         body.find(R"("error")") == std::string_view::npos;
}

class NatsTransport final : public Transport {
 public:
  explicit NatsTransport(Target target)
      : target_(std::move(target)), encoder_(nats_binding, target_.options.mode) {}
  ~NatsTransport() override { discard(connection_); }

  Destination destination() const override { return {"nats", target_.subject}; }
  BatchLimits limits() const override {
    return {.max_events = max_batch_events, .max_bytes = 4 << 20, .keeps_order = true};
  }
  bool feeds_followers() const override { return true; }

  Result<void> check(std::string_view topic) const override {
    return check_subject(topic, Wildcards::refused);
  }

  Result<void> open(const Sender& sender) override {
    encoder_.name_sender(sender.store_id, sender.store_epoch, sender.forked_after);
    replay_id_ = sender.replay_id;
    STELA_TRY(check(target_.subject));
    STELA_TRY(make_config(target_));
    return {};
  }

  void send(std::span<Message> batch, std::stop_token stop) override {
    const PipeSignalGuard guard;
    const std::stop_callback wake(stop, [this] { doorbell_->ring(); });
    Result<void> outcome = connect(stop);
    for (rounds_.start(batch); rounds_.advance() && outcome && !stop.stop_requested();) {
      outcome = send_round(stop);
    }
    if (outcome) return;
    discard(connection_);
    if (!stop.stop_requested()) rounds_.decline_all(Outcome::unavailable(outcome.error().message));
  }

 private:
  Result<void> connect(const std::stop_token& stop) {
    if (!connection_ || natsConnection_IsClosed(connection_->handle())) {
      discard(connection_);
      connection_ = STELA_TRY(Connection::open(target_, doorbell_, stop));
      may_lack_stream_ = true;
    }
    if (std::exchange(may_lack_stream_, false) && !target_.options.create_stream.empty()) {
      STELA_TRY(JetStream(*connection_, target_, stop).find_stream());
    }
    return {};
  }

  Result<void> send_round(const std::stop_token& stop) {
    flights_.clear();
    first_number_ = connection_->take_numbers(max_batch_events);
    Result<void> written;
    std::size_t run = 0;
    rounds_.offer([&](const Rounds::Turn& turn) {
      run = turn.overlaps ? run + 1 : 1;
      if (!written || stop.stop_requested() || flights_.size() == max_batch_events) return false;
      if (turn.overlaps && (run > longest_run_ || turn.previous->topic != turn.message.topic)) {
        return false;
      }
      written = publish(turn.message, turn.overlaps);
      return written && turn.message.outcome.verdict == Verdict::unsent;
    });
    STELA_TRY(written);
    if (target_.options.pipeline) longest_run_ = std::min(2 * longest_run_, max_batch_events);
    connection_->flush();
    return await_answers(stop);
  }

  /// An error is the connection's. Trouble with the message itself is in its outcome.
  Result<void> publish(Message& message, bool is_conditional) {
    if (message.topic != subject_ || subject_.empty()) {
      if (const auto checked = check(message.topic); !checked) {
        message.outcome = Outcome::unavailable(checked.error().message);
        return {};
      }
      subject_ = message.topic;
    }
    const WireMessage wire = encoder_.encode(message.event);
    natsMsg* made = nullptr;
    natsStatus status = natsMsg_Create(&made, subject_.c_str(),
                                       connection_->reply_subject(first_number_ + flights_.size()),
                                       wire.body.data(), static_cast<int>(wire.body.size()));
    const Packet packet(made);
    std::string respelled;
    const auto set = [&](const char* name, std::string_view value) {
      if (status == NATS_OK) status = natsMsgHeader_Set(made, name, harmless(value, respelled));
    };
    if (is_conditional) set("Nats-Expected-Last-Msg-Id", message_id_);
    make_message_id(message);
    set("Nats-Msg-Id", message_id_);
    if (!wire.content_type.empty()) set("Content-Type", wire.content_type);
    for (const auto& [name, value] : wire.headers) set(name.data(), value);
    if (status == NATS_OK) status = natsConnection_PublishMsg(connection_->handle(), made);

    if (status == NATS_MAX_PAYLOAD) {
      message.outcome = Outcome::unsendable(fmt::format(
          "the message is too large: it has {} bytes and its headers, and the NATS server's "
          "max_payload is {}",
          wire.body.size(), natsConnection_GetMaxPayload(connection_->handle())));
      return {};
    }
    if (status != NATS_OK) return Error{ErrorCode::io, "cannot send to NATS: " + describe(status)};
    flights_.push_back(&message);
    return {};
  }

  /// JetStream drops repeats across all subjects of a stream, so the subject is part of the id.
  void make_message_id(const Message& message) {
    message_id_.clear();
    append_identity(message_id_, message.event, SIZE_MAX);
    message_id_.append("/").append(message.topic);
    if (!replay_id_.empty()) message_id_.append(" ").append(replay_id_);
  }

  Result<void> await_answers(const std::stop_token& stop) {
    AnswerWait wait(target_.options.timeouts.answer, stop);
    for (std::size_t unanswered = flights_.size();;) {
      const bool is_open = connection_->replies().take(replies_);
      for (const Packet& reply : replies_) {
        const std::uint64_t index = Connection::number_of(reply) - first_number_;
        if (index >= flights_.size() || flights_[index] == nullptr) continue;
        settle(*std::exchange(flights_[index], nullptr), reply);
        --unanswered;
      }
      if (unanswered == 0) return {};
      if (!is_open) return connection_->failure("the connection to NATS was lost");
      if (!replies_.empty()) wait.answered();
      if (wait.is_over()) return connection_->failure("JetStream's answer timed out");
      connection_->replies().ring_at(unanswered);
      doorbell_->wait(wait.deadline());
    }
  }

  void settle(Message& message, const Packet& reply) {
    if (is_plain_acknowledgement(body_of(reply))) {
      message.outcome.verdict = Verdict::accepted;
      return;
    }
    const Result<Answer> answer = Answer::parse(reply);
    const Result<void> checked = answer ? answer->check() : answer.error();
    const jsErrCode code = answer ? answer->code() : jsErrCode();
    if (natsMsg_IsNoResponders(reply.get())) {
      message.outcome = Outcome::unavailable(no_stream_for(message.topic));
      may_lack_stream_ = true;
    } else if (code == JSStreamWrongLastMsgIDErr) {
      // The one before it failed or was a repeat, or another writer came between. It goes again.
      longest_run_ = shortest_run;
    } else if (code == JSStreamMessageExceedsMaximumErr || code == headers_too_large) {
      message.outcome = Outcome::unsendable(checked.error().message);
    } else if (!checked) {
      message.outcome = Outcome::unavailable(checked.error().message);
    } else if (answer->number("seq") != 0) {
      message.outcome.verdict = Verdict::accepted;
    } else if (answer->text("duplicate") == "true") {
      // A cluster has seen the id, in a copy that its replicas may never take.
      message.outcome =
          Outcome::unavailable("JetStream calls the message a duplicate, but has not stored it");
    } else {
      message.outcome = Outcome::unavailable("something other than JetStream answered");
    }
  }

  Target target_;
  MessageEncoder encoder_;
  std::string replay_id_;
  std::shared_ptr<Doorbell> doorbell_ = std::make_shared<Doorbell>();
  std::unique_ptr<Connection> connection_;
  bool may_lack_stream_ = true;
  Rounds rounds_;
  /// How many events of one stream a round may have.
  std::size_t longest_run_ = shortest_run;
  /// The round's messages by the number of their reply subject. Null once answered.
  std::vector<Message*> flights_;
  std::uint64_t first_number_ = 0;
  std::vector<Packet> replies_;
  /// Of the last message.
  std::string subject_;
  std::string message_id_;
};

}  // namespace
}  // namespace stela::nats_client

std::shared_ptr<stela::Transport> stela::nats(std::string servers, std::string subject,
                                              NatsOptions options) {
  return std::make_shared<nats_client::NatsTransport>(
      nats_client::Target{std::move(servers), std::move(subject), std::move(options)});
}
