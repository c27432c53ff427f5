#include "invocation.hpp"

#include <thread>

#include "operations/operation.hpp"
#include "operations/socket/client.hpp"
#include "progress_bar.hpp"
#include "signals.hpp"
#include "store/lock_holder.hpp"

namespace stela::cli {
namespace {

using namespace std::chrono_literals;
using operator_socket::Caller;
using operator_socket::Request;

/// Even a caller who will not wait for a lock must give a service time to answer.
constexpr std::chrono::milliseconds least_patience = 2s;

Error interrupted() { return {ErrorCode::closed, "interrupted"}; }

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

/// Has the service run `request` and returns nothing, or else opens the store. Either may come and
/// go meanwhile, so both are tried in turn, but never after the service has started the request.
Result<std::optional<Store>> ask_or_open(const Invocation& call, OpenMode mode,
                                         const Request& request, const Caller& caller) {
  std::optional<std::string> holder;
  Deadline deadline = Deadline::clock::now() + call.lock_timeout;
  for (auto pause = 2ms; !caller.stop.stop_requested(); pause = std::min(2 * pause, 32ms)) {
    const auto [started, outcome] = operator_socket::ask(call.store_path, request, caller);
    if (started) return outcome ? Result<std::optional<Store>>(std::nullopt) : outcome.error();
    if (caller.stop.stop_requested()) break;
    // Without a socket, since ending this command would cut short those of its clients.
    Result<Store> store = Store::open(call.store_path, {.mode = mode, .operator_socket = false});
    if (store) return std::optional(*std::move(store));
    if (store.error().code != ErrorCode::in_use) return std::move(store).error();

    // A line of short writers that moves is no reason to give up.
    const auto previous = std::exchange(holder, lock_holder(call.store_path));
    if (previous != holder) deadline = Deadline::clock::now() + call.lock_timeout;
    const ErrorCode cause = outcome.error().code;
    const bool may_pass = cause == ErrorCode::not_found || cause == ErrorCode::busy;
    if (!may_pass || Deadline::clock::now() >= deadline) {
      return explain(outcome.error(), std::move(store).error());
    }
    std::this_thread::sleep_for(pause);
  }
  return interrupted();
}

}  // namespace

Result<std::optional<Store>> Invocation::open_unless_served(OpenMode mode) const {
  const auto ignore = [](std::string_view /*report*/) {};
  return ask_or_open(*this, mode, {"service"},
                     {.report = ignore, .patience = std::max(lock_timeout, least_patience)});
}

Result<void> Invocation::perform(std::string_view operation, const Arguments& arguments,
                                 const std::function<void(const Report&)>& show) {
  using enum Operation::Needs;
  const Operation& found = *STELA_TRY(find_operation(operation, arguments));
  ProgressBar bar;
  // A signal simply ends a reader, unless it has begun to report progress.
  const std::stop_token stop = found.needs == reader ? std::stop_token() : stop_on_signal();
  const Progress progress = [&](std::string_view stage, double fraction) {
    bar.show(stage, fraction);
    return !stop_on_signal().stop_requested();
  };
  const auto report = [&](std::string_view line) {
    bar.erase();
    if (json) return out.line(line);
    show(Report::parse(line).value());
    return out.is_open();
  };
  const std::optional<Store> store =
      found.needs == reader
          ? STELA_TRY(open(OpenMode::read_only))
          : STELA_TRY(
                ask_or_open(*this, found.needs == writer ? OpenMode::existing : OpenMode::create,
                            {std::string(operation), arguments},
                            {report, progress, stop, std::max(lock_timeout, least_patience)}));
  if (!store) return {};
  STELA_TRY(found.run({*store, arguments, report, progress}));
  return store->close();
}

}  // namespace stela::cli
