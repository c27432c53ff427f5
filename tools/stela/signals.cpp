#include "signals.hpp"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <thread>
#include <unistd.h>

namespace stela::cli {
namespace {

std::atomic<std::time_t> grace_seconds = 0;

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
    if (const timespec grace{grace_seconds, 0}; grace.tv_sec > 0) {
      std::thread([source] { source.request_stop(); }).detach();
      // Such as `timeout` send one signal twice: to the process, and to its group.
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      const timespec no_wait{};
      ::sigtimedwait(&watched, nullptr, &no_wait);
      while (::sigtimedwait(&watched, nullptr, &grace) < 0 && errno == EINTR) {
      }
    }
    std::signal(signal, SIG_DFL);
    ::pthread_sigmask(SIG_UNBLOCK, &watched, nullptr);
    std::raise(signal);
  }).detach();
}

std::stop_token stop_on_signal(std::chrono::seconds grace) {
  grace_seconds = grace.count();
  return stop_source().get_token();
}

}  // namespace stela::cli
