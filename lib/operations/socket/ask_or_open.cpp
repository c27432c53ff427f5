#include "operations/socket/ask_or_open.hpp"

#include <thread>

#include "store/files/lock_holder.hpp"

namespace stela::operator_socket {
namespace {

using namespace std::chrono_literals;

Error interrupted() { return {ErrorCode::cancelled, "interrupted"}; }

/// Says why neither the socket nor the lock was to be had.
Error explain(const Error& refusal, Error locked) {
  switch (refusal.code) {
    case ErrorCode::timed_out:
      locked.message += ", which does not answer: it is suspended, hung or overloaded";
      break;
    case ErrorCode::refused:
      locked.message += ", which only its own user and root may command";
      break;
    case ErrorCode::busy: locked.message += ", which is closing or has too many commands"; break;
    case ErrorCode::not_found:
      locked.message +=
          ", which takes no commands: it is starting or stopping, is another stela "
          "command, or has no socket; wait longer with --lock-timeout, or stop it";
      break;
    default: return refusal;
  }
  locked.message += "; nothing was changed";
  return locked;
}

}  // namespace

Result<std::optional<Store>> ask_or_open(const std::string& folder,
                                         std::chrono::milliseconds lock_timeout, OpenMode mode,
                                         const Request& request, const Caller& caller) {
  std::optional<std::string> holder;
  Deadline deadline = Deadline::clock::now() + lock_timeout;
  for (auto pause = 2ms; !caller.stop.stop_requested(); pause = std::min(2 * pause, 32ms)) {
    const auto [started, outcome] = ask(folder, request, caller);
    if (started) return outcome ? Result<std::optional<Store>>(std::nullopt) : outcome.error();
    if (caller.stop.stop_requested()) break;
    // Without a socket, since ending this command would cut short those of its clients.
    Result<Store> store = Store::open(folder, {.mode = mode, .operator_socket = false});
    if (store) return std::optional(*std::move(store));
    if (store.error().code != ErrorCode::in_use) return std::move(store).error();

    // A line of short writers that moves is no reason to give up.
    const auto previous = std::exchange(holder, lock_holder(folder));
    if (previous != holder) deadline = Deadline::clock::now() + lock_timeout;
    const ErrorCode cause = outcome.error().code;
    const bool may_pass = cause == ErrorCode::not_found || cause == ErrorCode::busy;
    if (!may_pass || Deadline::clock::now() >= deadline) {
      return explain(outcome.error(), std::move(store).error());
    }
    std::this_thread::sleep_for(pause);
  }
  return interrupted();
}

}  // namespace stela::operator_socket
