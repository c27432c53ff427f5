#include "signals.hpp"

#include <atomic>
#include <csignal>
#include <thread>
#include <unistd.h>

namespace stela::cli {
namespace {

std::atomic<bool> stop_is_awaited = false;

std::stop_source stop_source() {
  static const std::stop_source shared;
  return shared;
}

}  // namespace

void watch_signals() {
  // A closed pipe or a file size limit is then an error of the write, which can be reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t watched;
  ::sigemptyset(&watched);
  ::sigaddset(&watched, SIGINT);
  ::sigaddset(&watched, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  std::thread([watched, source = stop_source()] {
    int signal = 0;
    ::sigwait(&watched, &signal);
    // Stopping may take long, and meanwhile a second signal reaches this thread unblocked.
    std::signal(signal, SIG_DFL);
    ::pthread_sigmask(SIG_UNBLOCK, &watched, nullptr);
    if (!stop_is_awaited) std::raise(signal);
    source.request_stop();
    while (true) ::pause();
  }).detach();
}

std::stop_token stop_on_signal() {
  stop_is_awaited = true;
  return stop_source().get_token();
}

}  // namespace stela::cli
