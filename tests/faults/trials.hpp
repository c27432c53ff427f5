#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/core.h>

namespace stela::testing {

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  if (!holds)
    throw std::runtime_error(fmt::format(complaint, std::forward<Arguments>(arguments)...));
}

/// How much to test. The long form sets STELA_FAULT_SEEDS to "FIRST-LAST".
struct Extent {
  std::uint64_t first_seed = 1;
  std::uint64_t last_seed = 1;
  bool is_long = false;

  static Extent from_environment();
};

/// One trial's way to its `Trials`.
class Trial {
 public:
  Trial(int pipe, std::string folder) : pipe_(pipe), folder_(std::move(folder)) {}

  /// A path in memory that is removed afterwards.
  std::string path(std::string_view name) const { return fmt::format("{}/{}", folder_, name); }

  void count(std::string_view what, std::uint64_t times = 1) const;
  /// Says what is being tried, for the report of a failure. A hang is a step that takes too long.
  void begin(std::string_view step) const;
  /// Runs one step. If it throws, that is a failure, and the trial goes on.
  bool attempt(std::string_view step, const std::function<void()>& work) const;

 private:
  void send(char kind, std::string_view text) const;

  int pipe_;
  std::string folder_;
};

/// Runs each trial in a process of its own, so that an abort or a hang is reported like any other
/// failure. The calling process must never open a store, since its threads would not be forked.
class Trials {
 public:
  void run(const std::string& name, const std::function<void(const Trial&)>& trial);

  std::uint64_t count_of(const std::string& what) const;
  bool has_seen_enough() const { return failures_.size() >= 200; }
  /// Prints the counts, and returns the failures, one to a line.
  std::string report() const;

 private:
  void receive(const std::string& name, std::string_view lines, int status);

  std::map<std::string, std::uint64_t> counts_;
  std::vector<std::string> failures_;
};

}  // namespace stela::testing
