#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <variant>
#include <vector>

#include <stela/store/store.hpp>

#include "store/commit/request.hpp"

namespace stela {

/// A request that nobody waits for. It owns its commit.
struct AsyncRequest {
  using OnAppended = std::function<void(Result<Appended>)>;
  using OnCommitted = std::function<void(Result<Committed>)>;

  Commit commit;
  std::variant<OnAppended, OnCommitted> done;
  Request request;
  /// The caller's, if it had a scope.
  std::unique_ptr<Context> context;
  /// The executor dropped its task.
  bool abandoned = false;
};

using AsyncRequests = std::vector<std::unique_ptr<AsyncRequest>>;

/// Bounds the unfinished asynchronous requests, and runs their callbacks away from the commit path.
class Completions : public std::enable_shared_from_this<Completions> {
 public:
  explicit Completions(const StoreOptions& options);

  /// An empty one for an append. Thread-safe.
  std::unique_ptr<AsyncRequest> new_request();

  /// Fails with `busy`. Otherwise the commit counts until its callback is due to run.
  Result<void> admit(const Commit& commit);

  /// Has the callbacks run in order, after those of earlier calls. One thread at a time.
  void complete(AsyncRequests requests);

  /// Waits for the store's own thread to run what is due, unless this is that thread.
  void close(Deadline deadline);

 private:
  void hand_to_thread(AsyncRequests requests);
  void run_callbacks(AsyncRequests& requests);
  void recycle(AsyncRequests& requests);
  void run_thread();

  Executor executor_;
  std::size_t max_commits_;
  std::size_t max_bytes_;
  std::atomic<std::size_t> commits_ = 0;
  std::atomic<std::size_t> bytes_ = 0;

  /// Memory that one thread allocates and another frees is slow for both.
  alignas(64) std::mutex spare_mutex_;
  AsyncRequests spare_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<AsyncRequests> due_;
  bool closing_ = false;
  bool thread_done_ = false;
  std::thread thread_;
};

}  // namespace stela
