#include <clocale>
#include <fcntl.h>
#include <unistd.h>

#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include "command_line.hpp"
#include "signals.hpp"

namespace stela::cli {
namespace {

enum class ExitStatus { done = 0, failed = 1, bad_input = 2, conflict = 3 };

ExitStatus exit_status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::bad_input:
    case ErrorCode::limit_exceeded:
    case ErrorCode::id_reused:
    case ErrorCode::not_found: return ExitStatus::bad_input;
    case ErrorCode::conflict: return ExitStatus::conflict;
    default: return ExitStatus::failed;
  }
}

/// Shows the library's warnings.
class WarningSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (message.level < spdlog::level::warn) return;
    tell(Colour::yellow, "warning", {message.payload.data(), message.payload.size()});
  }
  void flush_() override {}
};

/// Otherwise a file of the store could get a closed one's number, and with it this program's
/// output.
void occupy_standard_descriptors() {
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // The wrong way round, so that using it still fails.
    if (::fcntl(standard, F_GETFD) < 0)
      ::open("/dev/null", standard == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

Result<void> run(int argc, char** argv) {
  Invocation call;
  Result<void> result;
  try {
    result = run_command_line(argc, argv, call);
  } catch (const Exception& exception) {
    result = exception.error();
  } catch (const std::exception& exception) {
    result = Error{ErrorCode::io, exception.what()};
  }
  const Result<void> written = call.out.finish();
  return result ? written : result;
}

}  // namespace
}  // namespace stela::cli

int main(int argc, char** argv) {
  using namespace stela::cli;
  occupy_standard_descriptors();
  std::setlocale(LC_CTYPE, "C.UTF-8");
  watch_signals();
  spdlog::create<WarningSink>("stela");

  const stela::Result<void> result = run(argc, argv);
  if (!result) tell(Colour::red, "error", result.error().message);
  return static_cast<int>(result ? ExitStatus::done : exit_status_of(result.error().code));
}
