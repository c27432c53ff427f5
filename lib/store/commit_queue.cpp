#include "store/commit_queue.hpp"

#include <climits>

#include "base/errors.hpp"
#include "base/futex.hpp"
#include "store/status.hpp"

namespace stela {

CommitQueue::CommitQueue(const StoreOptions& options, CommitGroup commit_group)
    : commit_group_(std::move(commit_group)),
      completions_(std::make_shared<Completions>(options)),
      thread_([this] { run_thread(); }) {}

CommitQueue::~CommitQueue() { close(Deadline::max()); }

void CommitQueue::commit(Request& request) {
  std::unique_lock lock(mutex_);
  if (closed_) {
    request.error = closed_error();
    return;
  }
  open_.requests.push_back(&request);
  if (has_leader_) {
    ++open_.sleepers;
    const std::uint32_t group = open_number_;
    lock.unlock();
    sleep_until_done(group);
    return;
  }
  lead(lock);
  if (!open_.requests.empty() || closed_) wake_thread(lock);
}

Result<void> CommitQueue::commit_async(std::unique_ptr<AsyncRequest> async) {
  std::unique_lock lock(mutex_);
  if (closed_) return closed_error();
  STELA_TRY(completions_->admit(async->commit));
  async->request.commit = &async->commit;
  open_.requests.push_back(&async->request);
  open_.async.push_back(std::move(async));
  if (!has_leader_ && open_.requests.size() == 1) wake_thread(lock);
  return {};
}

void CommitQueue::lead(std::unique_lock<std::mutex>& lock) {
  has_leader_ = true;
  std::swap(open_, current_);
  const std::uint32_t group = open_number_++;
  lock.unlock();

  commit_group_(current_.requests);

  Gate& gate = gates_[group % gates_.size()];
  // One sleeper wakes the others, while the leader goes on to the next group.
  gate.passed.store(group);
  if (current_.sleepers > 1) gate.others_to_wake = true;
  if (current_.sleepers > 0) futex_wake(gate.passed, 1);
  if (!current_.async.empty()) completions_->complete(std::exchange(current_.async, {}));
  current_.requests.clear();
  current_.sleepers = 0;

  lock.lock();
  has_leader_ = false;
}

void CommitQueue::sleep_until_done(std::uint32_t group) {
  Gate& gate = gates_[group % gates_.size()];
  while (true) {
    const std::uint32_t passed = gate.passed.load();
    if (static_cast<std::int32_t>(passed - group) >= 0) return;
    futex_wait(gate.passed, passed);
    if (gate.others_to_wake && gate.others_to_wake.exchange(false))
      futex_wake(gate.passed, INT_MAX);
  }
}

void CommitQueue::wake_thread(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  work_.notify_one();
}

void CommitQueue::run_thread() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_.wait(lock, [&] { return !has_leader_ && (!open_.requests.empty() || closed_); });
    if (open_.requests.empty()) return;
    lead(lock);
  }
}

void CommitQueue::close(Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (std::exchange(closed_, true)) return;
  wake_thread(lock);
  thread_.join();
  completions_->close(deadline);
}

}  // namespace stela
