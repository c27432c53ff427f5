#pragma once

#include <csignal>
#include <iostream>
#include <mutex>
#include <string>
#include <vector>

#include <stela/delivery/delivery.hpp>

#include "support/bank.hpp"
#include "support/process.hpp"

namespace stela::testing {

inline constexpr RetryPolicy quick_retries{.max_attempts = 3,
                                           .first_delay = std::chrono::milliseconds(1),
                                           .max_probe_delay = std::chrono::milliseconds(1)};

/// What handlers on other threads have seen.
class Journal {
 public:
  void add(std::string_view entry) {
    const std::lock_guard lock(mutex_);
    entries_.emplace_back(entry);
  }
  Texts take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(entries_, {});
  }
  Handler payloads() {
    return [this](const EventView& event) { add(event.data); };
  }

 private:
  std::mutex mutex_;
  Texts entries_;
};

inline Texts numbers(int first, int last) {
  Texts texts;
  for (int number = first; number <= last; ++number) texts.push_back(std::to_string(number));
  return texts;
}

/// Runs a hidden test case of this program as a process that may die, on the store in `folder`.
inline Finished run_child(const std::string& name, const TempFolder& folder) {
  return Process({program("test-consume"), name}, folder.path()).wait();
}

inline Store child_store() {
  std::string path;
  std::getline(std::cin, path);
  return Store::open(path, {.memory_budget = small_budget}).value();
}

inline constexpr int killed = 128 + SIGKILL;
inline void die() { std::raise(SIGKILL); }

}  // namespace stela::testing
