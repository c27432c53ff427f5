#include "operations/socket/session.hpp"

#include <algorithm>
#include <mutex>
#include <unistd.h>

#include "base/guarded.hpp"
#include "operations/operation.hpp"
#include "operations/socket/protocol.hpp"
#include "store/audit.hpp"

namespace stela::operator_socket {
namespace {

using namespace std::chrono_literals;
using enum Reply::Kind;

/// Shorter than a client's patience, so that it outlasts idle ones that have taken every place.
constexpr auto time_for_request = 5s;
constexpr auto time_for_reply = 30s;
constexpr auto progress_interval = 50ms;

Result<std::string> admitted_user(const Link& link) {
  const uid_t peer = STELA_TRY(link.peer());
  if (peer == ::geteuid() || peer == 0) return user_name(peer);
  return make_error(ErrorCode::refused, "only {} and root may command this service",
                    user_name(::geteuid()));
}

/// An operation may report from several threads.
class Replies {
 public:
  explicit Replies(const Link& link) : link_(link) {}

  bool send(const Reply& reply) {
    const std::lock_guard lock(mutex_);
    return send_locked(reply);
  }

  /// A client that does not read misses some, and so does not hold up the work.
  bool send_progress(std::string_view stage, double fraction) {
    const std::lock_guard lock(mutex_);
    if (const Deadline now = Deadline::clock::now(); now >= next_progress_ && link_.has_room()) {
      next_progress_ = now + progress_interval;
      send_locked({progress, std::string(stage), fraction > 0 ? std::min(fraction, 1.0) : 0});
    }
    return !is_broken_ && !link_.is_hung_up();
  }

 private:
  bool send_locked(const Reply& reply) {
    if (!is_broken_)
      is_broken_ = !link_.send(encode(reply), Deadline::clock::now() + time_for_reply);
    return !is_broken_;
  }

  const Link& link_;
  std::mutex mutex_;
  Deadline next_progress_;
  /// A reply may have been cut short, so no other can follow.
  bool is_broken_ = false;
};

Result<void> run(const Store& store, Link& link, Replies& replies) {
  const std::string user = STELA_TRY(admitted_user(link));
  const Request request =
      STELA_TRY(decode_request(STELA_TRY(link.receive(Deadline::clock::now() + time_for_request))));
  const auto scope = ContextScope::exactly({.principal = request.principal(user)});
  const Operation& operation = *STELA_TRY(find_operation(request.operation, request.arguments));
  if (link.is_hung_up() || !replies.send({started})) {
    return make_error(ErrorCode::closed, "the request was not started");
  }
  const auto send_report = [&](std::string_view line) {
    return replies.send({report, std::string(line)});
  };
  const StageProgress send_progress = [&](std::string_view stage, double fraction) {
    return replies.send_progress(stage, fraction);
  };
  return operation.run({store, request.arguments, send_report, send_progress});
}

}  // namespace

void attend(const Store& store, Link& link) {
  Replies replies(link);
  Result<void> outcome = result_of("an operation", [&] { return run(store, link, replies); });
  replies.send({.kind = ended, .outcome = std::move(outcome)});
}

}  // namespace stela::operator_socket
