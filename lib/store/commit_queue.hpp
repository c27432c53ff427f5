#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "store/completions.hpp"
#include "store/request.hpp"

namespace stela {

/// Gathers concurrent requests into groups, and has one leader at a time commit a group. A caller
/// that finds the store idle leads, with no thread hop. Otherwise the queue's own thread does.
class CommitQueue {
 public:
  using CommitGroup = std::function<void(std::span<Request* const>)>;

  CommitQueue(const StoreOptions& options, CommitGroup commit_group);
  ~CommitQueue();

  /// Returns once the request has its outcome.
  void commit(Request& request);

  Result<void> commit_async(std::unique_ptr<AsyncRequest> async);

  /// Finishes the accepted requests, and refuses others.
  void close(Deadline deadline);

 private:
  struct Group {
    std::vector<Request*> requests;
    AsyncRequests async;
    /// Callers that sleep until the group is done.
    std::uint32_t sleepers = 0;
  };

  /// Consecutive groups sleep on different gates, so that one's wake-up leaves the next asleep.
  struct alignas(64) Gate {
    /// The number of the last group that passed.
    std::atomic<std::uint32_t> passed = 0;
    std::atomic<bool> others_to_wake = false;
  };

  void lead(std::unique_lock<std::mutex>& lock);
  void sleep_until_done(std::uint32_t group);
  void wake_thread(std::unique_lock<std::mutex>& lock);
  void run_thread();

  CommitGroup commit_group_;
  std::shared_ptr<Completions> completions_;
  std::array<Gate, 2> gates_;

  std::mutex mutex_;
  std::condition_variable work_;
  Group open_;
  std::uint32_t open_number_ = 1;
  /// The leader's.
  Group current_;
  bool has_leader_ = false;
  bool closed_ = false;
  std::thread thread_;
};

}  // namespace stela
