#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>

#include <stela/base/types.hpp>

namespace stela {

inline Deadline default_stop_deadline() {
  return std::chrono::steady_clock::now() + std::chrono::seconds(10);
}

/// A thread that runs the user's code, and so may have to be abandoned. Its task must therefore
/// share in owning all that it touches. Thread-safe.
class TaskThread {
 public:
  TaskThread() = default;
  TaskThread(const TaskThread&) = delete;
  TaskThread& operator=(const TaskThread&) = delete;
  ~TaskThread();

  /// At most once.
  void start(const char* name, std::function<void(const std::stop_token&)> task);
  void request_stop() { stop_.request_stop(); }
  bool is_stopping() const { return stop_.stop_requested(); }
  bool is_this_thread() const;

  /// Waits for the task to return, and says whether it has. The task itself does not wait.
  bool join(Deadline deadline);

 private:
  struct Progress {
    std::mutex mutex;
    std::condition_variable changed;
    bool running = false;
  };

  std::stop_source stop_;
  std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
  /// Guarded by the progress.
  std::thread thread_;
};

}  // namespace stela
