#include "transports/rabbitmq/subscription.hpp"

namespace stela::amqp {
namespace {

constexpr std::chrono::milliseconds inquiry_interval(200);
/// So that acknowledgements and a stop get their turn.
constexpr int frames_at_a_time = 300;

}  // namespace

Result<void> Subscription::begin(bool declares_queue) {
  amqp_connection_state_t state = connection_.state();
  const amqp_bytes_t queue = bytes_of(options_.queue);
  if (declares_queue) {
    STELA_TRY(connection_.require_exchange(options_.exchange, options_.declare));
    STELA_TRY(declare_queue(false));
    for (const std::string& binding : options_.bindings) {
      amqp_queue_bind(state, channel, queue, bytes_of(options_.exchange), bytes_of(binding),
                      amqp_empty_table);
      STELA_TRY(connection_.check_reply());
    }
  }
  const amqp_queue_declare_ok_t found = STELA_TRY(declare_queue(true));
  if (found.consumer_count == 0) backlog_end_ = found.message_count;
  amqp_basic_qos(state, channel, 0, options_.max_unacknowledged, 0);
  STELA_TRY(connection_.check_reply());
  amqp_basic_consume(state, channel, queue, amqp_empty_bytes, 0, /*no_ack=*/0, 0, amqp_empty_table);
  return connection_.check_reply();
}

Result<amqp_queue_declare_ok_t> Subscription::declare_queue(bool only_if_present) {
  Table arguments(options_.queue_arguments);
  const amqp_queue_declare_ok_t* found =
      amqp_queue_declare(connection_.state(), channel, bytes_of(options_.queue), only_if_present,
                         /*durable=*/1, 0, 0, arguments.get());
  STELA_TRY(connection_.check_reply());
  return *found;
}

// It never cancels the consumer: the next one would then get newer messages while this one still
// held older ones. Closing the channel hands over both at once.
Result<void> Subscription::run(Wakeup& wakeup, const std::stop_token& stop) {
  for (Deadline heartbeat = connection_.next_heartbeat(); !stop.stop_requested();) {
    const bool is_idle = STELA_TRY(receive());
    STELA_TRY(pass_on_acknowledgements());
    STELA_TRY(track_backlog(is_idle));
    if (Deadline::clock::now() >= heartbeat) {
      if (!is_idle) STELA_TRY(connection_.send_heartbeat());
      heartbeat = connection_.next_heartbeat();
    }
    if (!is_idle) {
      // Without room the socket goes unread, which bounds the bytes as prefetch bounds the count.
      if (!intake_.has_room()) wakeup.wait(heartbeat, -1);
    } else if (!amqp_frames_enqueued(connection_.state()) &&
               !amqp_data_in_buffer(connection_.state())) {
      wakeup.wait(std::min(heartbeat, next_inquiry_), connection_.socket());
    }
  }
  return pass_on_acknowledgements();
}

Result<bool> Subscription::receive() {
  for (int frames = 0; frames < frames_at_a_time; ++frames) {
    if (!delivery_.is_under_way()) {
      if (!intake_.has_room()) break;
      amqp_maybe_release_buffers(connection_.state());
    }
    const std::optional<amqp_frame_t> frame = STELA_TRY(connection_.next_frame());
    if (!frame) return true;
    if (frame->frame_type == AMQP_FRAME_METHOD &&
        frame->payload.method.id == AMQP_BASIC_CANCEL_METHOD) {
      return connection_.failure("the queue was deleted, or has moved");
    }
    if (!delivery_.take(*frame)) continue;
    receipts_.hand_over(intake_, delivery_.message(), {.topic = options_.exchange},
                        delivery_.tag());
    last_tag_ = delivery_.tag();
  }
  return false;
}

Result<void> Subscription::pass_on_acknowledgements() {
  std::uint64_t last = 0;
  receipts_.take_acknowledged([&](std::uint64_t tag) { last = tag; });
  if (last == 0) return {};
  return connection_.check_status(amqp_basic_ack(connection_.state(), channel, last, 1));
}

Result<void> Subscription::track_backlog(bool is_idle) {
  if (backlog_ == Backlog::over) return {};
  const bool is_drained = is_idle && !delivery_.is_under_way();
  if ((backlog_end_ && last_tag_ >= *backlog_end_) ||
      (backlog_ == Backlog::delivered && is_drained)) {
    backlog_ = Backlog::over;
    next_inquiry_ = Deadline::max();
    intake_.caught_up();
    return {};
  }
  // Messages may also expire, or go to another source of the group.
  if (!is_idle || Deadline::clock::now() < next_inquiry_) return {};
  next_inquiry_ = Deadline::clock::now() + inquiry_interval;
  if (STELA_TRY(declare_queue(true)).message_count != 0) return {};
  // That answer can overtake deliveries inside the broker. The next one cannot.
  STELA_TRY(declare_queue(true));
  backlog_ = Backlog::delivered;
  return {};
}

}  // namespace stela::amqp
