#include "operations/socket/client.hpp"

#include <atomic>

#include "operations/socket/link.hpp"
#include "operations/wording.hpp"

namespace stela::operator_socket {
namespace {

class Conversation {
 public:
  Conversation(const std::string& folder, Link link, const Caller& caller)
      : folder_(folder), link_(std::move(link)), caller_(caller) {}

  Answer hold(const Request& request) {
    const std::stop_callback interrupt(caller_.stop, [this] {
      link_.stop_sending();
      if (!started_) link_.stop_receiving();
    });
    if (Result<void> start = begin(request); !start) return {false, std::move(start)};
    started_ = true;
    return {true, follow()};
  }

 private:
  Deadline deadline() const { return Deadline::clock::now() + caller_.patience; }

  Result<Reply> next_reply(Deadline until) { return decode_reply(STELA_TRY(link_.receive(until))); }

  Result<void> begin(const Request& request) {
    const Deadline until = deadline();
    Result<void> sent = link_.send(encode(request), until);
    if (!sent && sent.error().code != ErrorCode::closed) return sent;
    Result<Reply> first = next_reply(until);
    if (!first && first.error().code == ErrorCode::timed_out) {
      // After this the service cannot say that it starts, and so will not when it wakes.
      link_.stop_receiving();
      if (Result<Reply> late = next_reply({})) first = std::move(late);
    }
    if (!first) return first.error().code == ErrorCode::closed ? turned_away() : first.error();
    if (first->kind == Reply::Kind::started) return {};
    if (first->outcome) return turned_away();
    const Error& refusal = first->outcome.error();
    if (refusal.code == ErrorCode::not_found) {
      return make_error(ErrorCode::bad_input, "the service is of another release: {}",
                        refusal.message);
    }
    const bool may_pass = refusal.code == ErrorCode::closed || refusal.code == ErrorCode::timed_out;
    return may_pass ? turned_away() : refusal;
  }

  Result<void> follow() {
    for (bool is_long = false;;) {
      const Result<Reply> reply = next_reply(deadline());
      if (!reply) {
        const bool silent = reply.error().code == ErrorCode::timed_out;
        if (silent && is_long && answers_others()) continue;
        return make_error(
            ErrorCode::outcome_unknown,
            "the service began the command, and then {}; it may or may not take "
            "effect, so look before you repeat it",
            silent ? "said nothing for " + roughly(caller_.patience) : "the connection ended");
      }
      if (reply->kind == Reply::Kind::ended) return reply->outcome;
      is_long = is_long || reply->kind == Reply::Kind::progress;
      const bool wants_more = reply->kind == Reply::Kind::report
                                  ? caller_.report(reply->text)
                                  : caller_.progress(reply->text, reply->fraction);
      if (!wants_more) link_.stop_sending();
    }
  }

  bool answers_others() const {
    const auto ignore = [](std::string_view /*report*/) {};
    const Answer answer =
        ask(folder_, {"service"}, {.report = ignore, .patience = caller_.patience});
    return answer.outcome.has_value();
  }

  static Error turned_away() { return {ErrorCode::busy, "the service turned the request away"}; }

  const std::string& folder_;
  Link link_;
  const Caller& caller_;
  std::atomic<bool> started_ = false;
};

}  // namespace

Answer ask(const std::string& folder, const Request& request, const Caller& caller) {
  Result<Link> link = Link::connect(folder);
  if (!link) return {false, std::move(link).error()};
  return Conversation(folder, *std::move(link), caller).hold(request);
}

}  // namespace stela::operator_socket
