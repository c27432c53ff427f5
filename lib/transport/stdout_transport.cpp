#include <algorithm>
#include <cerrno>
#include <mutex>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include <stela/transport/transport.hpp>

#include "base/errors.hpp"
#include "base/pipe_signal_guard.hpp"
#include "transport/json_lines.hpp"

namespace stela {
namespace {

/// How long a blocked send goes without looking at its stop token.
constexpr long longest_nap_ns = 20'000'000;

/// Waits for `events` on standard output, and returns those that came, errors included.
int poll_output(short events, long nanoseconds) {
  pollfd output{.fd = STDOUT_FILENO, .events = events, .revents = 0};
  const timespec timeout{.tv_sec = 0, .tv_nsec = nanoseconds};
  return ::ppoll(&output, 1, &timeout, nullptr) > 0 ? output.revents : 0;
}

/// Writes to a pipe or terminal in pieces that it takes without blocking, and that end with a line
/// where they can. It removes from `rest` what it wrote, and stops only between lines.
Result<void> write_lines(std::string_view& rest, bool is_file, const std::stop_token& stop) {
  bool within_line = false;
  while (!rest.empty() && (within_line || !stop.stop_requested())) {
    if (poll_output(POLLOUT, longest_nap_ns) == 0) continue;
    std::string_view piece = is_file ? rest : rest.substr(0, PIPE_BUF);
    if (const std::size_t newline = piece.rfind('\n'); newline != std::string_view::npos) {
      piece = piece.substr(0, newline + 1);
    }
    const ssize_t written = ::write(STDOUT_FILENO, piece.data(), piece.size());
    if (written < 0 && errno != EINTR && errno != EAGAIN) {
      return errno_error("cannot write to standard output");
    }
    if (written <= 0) continue;
    within_line = piece[written - 1] != '\n';
    rest.remove_prefix(written);
  }
  return {};
}

std::size_t bytes_in_pipe() {
  int bytes = 0;
  return ::ioctl(STDOUT_FILENO, FIONREAD, &bytes) == 0 ? bytes : 0;
}

/// What is still in a pipe when its reader leaves is lost, so it must not be acknowledged. The
/// kernel announces no empty pipe, which leaves looking.
Result<void> await_reader(const std::stop_token& stop) {
  for (long nap = 20'000; bytes_in_pipe() != 0 && !stop.stop_requested();
       nap = std::min(2 * nap, longest_nap_ns)) {
    if (poll_output(0, nap) != 0 && bytes_in_pipe() != 0) {
      return make_error(ErrorCode::io, "cannot write to standard output: Broken pipe");
    }
  }
  return {};
}

/// Otherwise the next run would append its first line to the cut one.
void remove_cut_line(std::string_view written) {
  const auto cut = static_cast<off_t>(written.size() - (written.rfind('\n') + 1));
  const off_t end = ::lseek(STDOUT_FILENO, 0, SEEK_CUR);
  if (cut > 0 && ::ftruncate(STDOUT_FILENO, end - cut) == 0)
    ::lseek(STDOUT_FILENO, end - cut, SEEK_SET);
}

class StdoutTransport final : public Transport {
 public:
  Destination destination() const override { return {.kind = "stdout"}; }
  BatchLimits limits() const override { return json_lines::limits; }

  void send(std::span<Message> batch, std::stop_token stop) override {
    // There is one standard output, however many transports write to it.
    static std::mutex output_mutex;
    const std::lock_guard lock(output_mutex);
    const PipeSignalGuard guard;
    struct stat output{};
    ::fstat(STDOUT_FILENO, &output);  // if it fails, so will the write

    json_lines::render(batch, lines_);
    std::string_view rest = lines_;
    Result<void> outcome = write_lines(rest, S_ISREG(output.st_mode), stop);
    std::size_t arrived = lines_.size() - rest.size();
    if (S_ISFIFO(output.st_mode)) {
      if (outcome) outcome = await_reader(stop);
      arrived -= std::min(arrived, bytes_in_pipe());
    } else if (S_ISREG(output.st_mode)) {
      if (!outcome) remove_cut_line(std::string_view(lines_).substr(0, arrived));
      if (::fdatasync(STDOUT_FILENO) != 0) {
        outcome = errno_error("cannot sync standard output");
        arrived = 0;
      }
    }

    const std::size_t accepted = arrived == lines_.size()
                                     ? batch.size()
                                     : std::ranges::count(std::span(lines_).first(arrived), '\n');
    json_lines::set_outcomes(batch.first(accepted), Outcome::accepted());
    // Standard output cannot be reopened.
    if (!outcome) {
      json_lines::set_outcomes(batch.subspan(accepted), Outcome::gone(outcome.error().message));
    }
  }

 private:
  std::string lines_;
};

}  // namespace

std::shared_ptr<Transport> stdout_transport() { return std::make_shared<StdoutTransport>(); }

}  // namespace stela
