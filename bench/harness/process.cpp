#include "harness/process.hpp"

#include <ctime>
#include <fstream>
#include <spawn.h>
#include <string_view>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>

#include <fmt/ranges.h>

#include "harness/file.hpp"

namespace stela::bench {
namespace {

std::uint64_t status_number(const Path& task, std::string_view label) {
  std::ifstream status(task / "status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(label)) return std::stoull(line.substr(label.size()));
  }
  throw std::runtime_error(fmt::format("{}/status has no {}", task.string(), label));
}

}  // namespace

Path this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

void run_program(Command command, const Path& output) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (auto& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  const File file(output, O_WRONLY | O_CREAT | O_TRUNC);
  posix_spawn_file_actions_t redirect;
  ::posix_spawn_file_actions_init(&redirect);
  ::posix_spawn_file_actions_adddup2(&redirect, file.descriptor(), STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, arguments[0], &redirect, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&redirect);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);

  int status = 0;
  check_call("waitpid", ::waitpid(child, &status, 0));
  if (status != 0) throw std::runtime_error(fmt::format("{} failed", fmt::join(command, " ")));
}

std::uint64_t count_lines(const Path& output, std::string_view text) {
  std::ifstream file(output);
  std::uint64_t lines = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.find(text) != std::string::npos) ++lines;
  }
  return lines;
}

std::uint64_t resident_bytes() { return status_number("/proc/self", "VmRSS:") << 10; }

// Unlike getrusage's figure, this one is not inherited from the parent.
std::uint64_t peak_resident_bytes() { return status_number("/proc/self", "VmHWM:") << 10; }

std::uint64_t bytes_read_from_disk() {
  constexpr std::uint64_t block_bytes = 512;
  rusage usage{};
  check_call("getrusage", ::getrusage(RUSAGE_SELF, &usage));
  return usage.ru_inblock * block_bytes;
}

std::uint64_t context_switches_of_other_threads() {
  std::uint64_t switches = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(::gettid())) continue;
    switches += status_number(task, "voluntary_ctxt_switches:") +
                status_number(task, "nonvoluntary_ctxt_switches:");
  }
  return switches;
}

void wait_until_idle(Seconds quiet) {
  constexpr std::clock_t next_to_none = CLOCKS_PER_SEC / 100;
  std::clock_t before = 0;
  do {
    before = std::clock();
    std::this_thread::sleep_for(quiet);
  } while (std::clock() - before > next_to_none);
}

}  // namespace stela::bench
