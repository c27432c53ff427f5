#include <unistd.h>

#include <stela/transport/url.hpp>

#include "base/errors.hpp"
#include "commands.hpp"
#include "operations/reports.hpp"
#include "progress_bar.hpp"
#include "signals.hpp"

namespace stela::cli {
namespace {

using namespace std::chrono_literals;

/// Standard output stays clean when the events go there.
void summarise(Invocation& call, bool events_on_stdout, const std::string& summary) {
  if (events_on_stdout) {
    tell(summary);
  } else {
    call.out.line(call.json ? summary : printable(summary));
  }
}

/// A bar would cut into events that go to the same terminal.
bool may_show_progress(const std::string& url) { return url != "-" || !is_terminal(STDOUT_FILENO); }

/// Ends early, without an error, if the relay is stopped.
Result<void> drain_with_progress(const Relay& relay, const std::stop_token& stop, bool show) {
  const RelayStatus before = STELA_TRY(relay.status());
  const bool watched = show && is_terminal(STDERR_FILENO);
  ProgressBar bar;
  while (true) {
    const auto drained = relay.drain(watched ? Deadline::clock::now() + 100ms : Deadline::max());
    if (drained || stop.stop_requested()) return {};
    if (drained.error().code != ErrorCode::timed_out || !watched) return drained.error();
    const auto left = static_cast<double>(STELA_TRY(relay.status()).pending);
    bar.show("relaying", 1 - left / static_cast<double>(before.undelivered() + 1));
  }
}

/// An idle relay would not notice that its reader has left, and would keep the store locked.
Result<void> wait_for_end(const Relay& relay, const std::string& url) {
  if (url != "-") return relay.wait();
  while (!stdout_is_abandoned()) {
    Result<void> ended = relay.wait(Deadline::clock::now() + 500ms);
    if (ended || ended.error().code != ErrorCode::timed_out) return ended;
  }
  return {};
}

Result<void> check_delivered(const RelayStatus& status) {
  if (status.undelivered() == 0) return {};
  const std::string_view advice = status.paused      ? "; the relay is paused"
                                  : status.dead != 0 ? "; see `stela outbox list`"
                                                     : "";
  return make_error(ErrorCode::io, "{} left undelivered: {} pending, {} held, {} dead{}",
                    counted(status.undelivered(), "event"), grouped(status.pending),
                    grouped(status.held), grouped(status.dead), advice);
}

Result<void> check_delivered(const Replayed& replayed) {
  if (!replayed.failures.empty()) {
    const Publication& first = replayed.failures.front();
    return make_error(ErrorCode::io, "{} left undelivered, the first at position {}: {}",
                      counted(replayed.undelivered, "event"), first.position, first.error);
  }
  if (replayed.finished && replayed.undelivered == 0) return {};
  return make_error(ErrorCode::io, "the replay was interrupted near position {}",
                    replayed.position);
}

}  // namespace

Result<void> RelayCommand::run(Invocation& call) const {
  auto transport = STELA_TRY(transport_for(url, all_url_schemes()));
  const Store store = STELA_TRY(advise_if_locked(
      call.open(OpenMode::existing),
      "a relay runs inside the one process that writes, so add it to that one or stop it; "
      "`stela replay` and `stela read --follow` work beside it"));
  const std::stop_token stop = stop_on_signal();
  if (!std::holds_alternative<FromBeginning>(options.start) && Outbox(store, name).status()) {
    tell(Colour::yellow, "warning",
         "the relay exists, so --start has no effect; `stela replay` sends events again");
  }
  const Relay relay = STELA_TRY(Relay::start(store, name, std::move(transport), options));
  if (!drain && STELA_TRY(relay.status()).paused) {
    tell(Colour::yellow, "warning", "the relay is paused; `stela outbox resume` ends that");
  }
  Result<void> stopped;
  {
    const std::stop_callback on_signal(stop, [&] { stopped = relay.stop(); });
    STELA_TRY(drain ? drain_with_progress(relay, stop, may_show_progress(url))
                    : wait_for_end(relay, url));
  }
  STELA_TRY(stopped);
  STELA_TRY(relay.stop());
  // Only an operator ends it otherwise. That is no failure, after which it would be started anew.
  if (!drain && !stop.stop_requested() && !(url == "-" && stdout_is_abandoned())) {
    tell(fmt::format("The relay {} has been removed.", name));
    return store.close();
  }
  const RelayStatus status = STELA_TRY(relay.status());
  summarise(call, url == "-",
            call.json ? to_json(status)
                      : fmt::format("The relay {} is at position {}, with {} undelivered.", name,
                                    status.cursor, counted(status.undelivered(), "event")));
  STELA_TRY(store.close());
  return drain ? check_delivered(status) : Result<void>();
}

Result<void> ReplayCommand::run(Invocation& call) const {
  if (url.empty() && !dry_run) return make_error(ErrorCode::bad_input, "--to is required");
  auto transport = url.empty() ? nullptr : STELA_TRY(transport_for(url, all_url_schemes()));
  const Store store = STELA_TRY(call.open(OpenMode::read_only));
  ReplayOptions options = STELA_TRY(replay_options_for(store, query));
  options.dry_run = dry_run;
  options.delivery.retry = retry;
  options.delivery.payloads = payloads;
  options.stop = stop_on_signal(3s);
  ProgressBar bar;
  if (may_show_progress(url)) {
    options.progress = [&](std::string_view stage, double fraction) { bar.show(stage, fraction); };
  }
  const Replayed replayed = STELA_TRY(replay(store, std::move(transport), options));
  summarise(call, url == "-" && !dry_run,
            call.json ? to_json(replayed)
                      : fmt::format("{} {}.", dry_run ? "Would replay" : "Replayed",
                                    counted(replayed.delivered, "event")));
  return check_delivered(replayed);
}

}  // namespace stela::cli
