#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "store/commit/completions.hpp"
#include "store/commit/request.hpp"
#include "store/vitals.hpp"

namespace stela {

class GroupWriter;

/// Gathers concurrent requests into groups. A group's leader writes it, syncs, and then releases
/// its callers; one group may be written while the one before it syncs. A caller that finds the
/// store idle leads, with no thread hop and no wait. Otherwise the queue's own threads do.
class CommitQueue {
 public:
  CommitQueue(const StoreOptions& options, GroupWriter& writer);
  ~CommitQueue();

  /// Returns once the request has its outcome.
  void commit(Request& request);

  std::unique_ptr<AsyncRequest> new_async_request() { return completions_->new_request(); }
  Result<void> commit_async(std::unique_ptr<AsyncRequest> async);

  /// All but the stalls.
  Vitals vitals();

  /// Finishes the accepted requests, and refuses others.
  void close(Deadline deadline);

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Group {
    std::vector<Request*> requests;
    AsyncRequests async;
    std::size_t bytes = 0;
    Deadline first_arrival;
    /// Callers that sleep until the group is done.
    std::uint32_t sleepers = 0;
  };

  /// Consecutive groups sleep on different gates, so that one's wake-up leaves the others asleep.
  struct alignas(64) Gate {
    /// The number of the last group that passed.
    std::atomic<std::uint32_t> passed = 0;
    std::atomic<bool> others_to_wake = false;

    void pass(std::uint32_t group, std::uint32_t sleepers);
    void sleep_until_passed(std::uint32_t group);
  };

  /// Returns whether a thread should be woken to lead.
  bool enqueue(Request& request);
  std::uint32_t groups_in_flight() const { return open_number_ - 1 - finished_number_; }
  bool has_work_to_lead() const;
  void lead(Lock& lock);
  void measure(const Group& group);
  void await_company(Lock& lock);
  void run_thread();

  GroupWriter& writer_;
  std::shared_ptr<Completions> completions_;
  std::shared_ptr<CommitMeters> meters_ = std::make_shared<CommitMeters>();
  std::array<Gate, 4> gates_;

  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable finished_;
  Group open_;
  std::uint32_t open_number_ = 1;
  std::uint32_t finished_number_ = 0;
  /// The groups in flight, by their numbers' parity.
  std::array<Group, 2> led_;
  bool writing_ = false;
  bool closed_ = false;
  bool stopping_ = false;
  /// The open group's, for `await_company` to watch without the lock.
  std::atomic<std::size_t> open_size_ = 0;
  /// What the open group grows to if the callers just released come straight back.
  std::size_t expected_size_ = 0;
  Deadline no_waits_before_;
  std::array<std::thread, 2> threads_;
};

}  // namespace stela
