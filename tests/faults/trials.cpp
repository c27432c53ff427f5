#include "faults/trials.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

namespace stela::testing {

Extent Extent::from_environment() {
  const char* seeds = std::getenv("STELA_FAULT_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  if (seeds == nullptr) return {};
  const std::pair<std::string, std::string> range = absl::StrSplit(seeds, '-');
  Extent extent{.is_long = true};
  require(absl::SimpleAtoi(range.first, &extent.first_seed) &&
              absl::SimpleAtoi(range.second, &extent.last_seed),
          "STELA_FAULT_SEEDS is \"{}\", and should be like \"1-50\"", seeds);
  return extent;
}

void Trial::send(char kind, std::string_view text) const {
  std::string line = kind + std::string(text);
  std::ranges::replace(line, '\n', ' ');
  line += '\n';
  if (::write(pipe_, line.data(), line.size()) < 0) std::_Exit(1);
}

void Trial::count(std::string_view what, std::uint64_t times) const {
  send('+', fmt::format("{}:{}", times, what));
}

void Trial::begin(std::string_view step) const {
  constexpr unsigned patience_seconds = 30;
  ::alarm(patience_seconds);
  send('>', step);
}

bool Trial::attempt(std::string_view step, const std::function<void()>& work) const {
  begin(step);
  try {
    work();
    return true;
  } catch (const std::exception& failure) {
    send('!', failure.what());
    return false;
  }
}

void Trials::run(const std::string& name, const std::function<void(const Trial&)>& trial) {
  std::string folder = "/dev/shm/stela-faults-XXXXXX";
  std::array<int, 2> pipe{};
  require(::mkdtemp(folder.data()) != nullptr && ::pipe(pipe.data()) == 0, "cannot set up a trial");
  const pid_t child = ::fork();
  require(child >= 0, "cannot start a trial");
  if (child == 0) {
    // The test framework's handlers belong to the parent.
    for (const int signal : {SIGABRT, SIGSEGV, SIGTERM, SIGINT}) std::signal(signal, SIG_DFL);
    // Otherwise much of the time goes into giving memory back and asking for it again.
    ::mallopt(M_TRIM_THRESHOLD, 1 << 30);
    ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    const Trial own(pipe[1], folder);
    own.attempt("starting", [&] { trial(own); });
    std::_Exit(0);
  }
  ::close(pipe[1]);
  std::string lines;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = ::read(pipe[0], buffer.data(), buffer.size())) > 0;) {
    lines.append(buffer.data(), size);
  }
  ::close(pipe[0]);
  int status = 0;
  ::waitpid(child, &status, 0);
  std::filesystem::remove_all(folder);
  receive(name, lines, status);
}

void Trials::receive(const std::string& name, std::string_view lines, int status) {
  std::string step;
  const auto fail = [&](std::string_view how) {
    failures_.push_back(fmt::format("{}, {}: {}", name, step, how));
    fmt::print(stderr, "{}\n", failures_.back());
  };
  const std::vector<std::string> split =
      absl::StrSplit(std::string(lines), '\n', absl::SkipEmpty());
  for (const std::string& line : split) {
    const std::string text = line.substr(1);
    if (line[0] == '>') step = text;
    if (line[0] == '!') fail(text);
    if (line[0] == '+') counts_[text.substr(text.find(':') + 1)] += std::stoull(text);
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    fail("it hangs");
  } else if (status != 0) {
    fail(fmt::format("it died with status {}", status));
  }
}

std::uint64_t Trials::count_of(const std::string& what) const {
  return counts_.contains(what) ? counts_.at(what) : 0;
}

std::string Trials::report() const {
  for (const auto& [what, count] : counts_) fmt::print("{:>9} {}\n", count, what);
  rusage used{};
  ::getrusage(RUSAGE_CHILDREN, &used);
  fmt::print("{:>9} failures\n{:>9} seconds of processor time so far\n", failures_.size(),
             used.ru_utime.tv_sec + used.ru_stime.tv_sec);
  constexpr std::ptrdiff_t most_shown = 10;
  return absl::StrJoin(failures_.begin(),
                       failures_.begin() + std::min(std::ssize(failures_), most_shown), "\n");
}

}  // namespace stela::testing
