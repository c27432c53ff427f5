#include "store/commit/commit_queue.hpp"

#include <climits>

#include "base/errors.hpp"
#include "base/futex.hpp"
#include "base/thread_name.hpp"
#include "store/commit/group_writer.hpp"
#include "store/database/status.hpp"

namespace stela {
namespace {

/// A smaller group is written in less time than waking another leader takes.
constexpr std::size_t overlap_bytes = 8 << 10;

}  // namespace

void CommitQueue::Gate::pass(std::uint32_t group, std::uint32_t sleepers) {
  passed = group;
  // Of many sleepers, one wakes the others, while the leader goes on to the next group.
  constexpr std::uint32_t most_woken_by_leader = 8;
  if (sleepers > most_woken_by_leader) {
    others_to_wake = true;
    futex_wake(passed, 1);
  } else if (sleepers > 0) {
    futex_wake(passed, INT_MAX);
  }
}

void CommitQueue::Gate::sleep_until_passed(std::uint32_t group) {
  for (std::uint32_t last = passed; static_cast<std::int32_t>(last - group) < 0; last = passed) {
    futex_wait(passed, last);
    if (others_to_wake && others_to_wake.exchange(false)) futex_wake(passed, INT_MAX);
  }
}

CommitQueue::CommitQueue(const StoreOptions& options, GroupWriter& writer)
    : writer_(writer), completions_(std::make_shared<Completions>(options)) {
  for (std::thread& thread : threads_) thread = std::thread([this] { run_thread(); });
}

CommitQueue::~CommitQueue() { close(Deadline::max()); }

void CommitQueue::commit(Request& request) {
  Lock lock(mutex_);
  if (closed_) {
    request.error = closed_error();
    return;
  }
  const bool wake = enqueue(request);
  if (groups_in_flight() == 0 && !writing_) {
    lead(lock);
    if (has_work_to_lead()) work_.notify_one();
    return;
  }
  ++open_.sleepers;
  const std::uint32_t group = open_number_;
  lock.unlock();
  if (wake) work_.notify_one();
  gates_[group % gates_.size()].sleep_until_passed(group);
}

Result<void> CommitQueue::commit_async(std::unique_ptr<AsyncRequest> async) {
  Lock lock(mutex_);
  if (closed_) return closed_error();
  if (Result<void> admitted = completions_->admit(async->commit); !admitted) {
    meters_->refused.add();
    return admitted;
  }
  async->request.commit = &async->commit;
  const bool wake = enqueue(async->request);
  open_.async.push_back(std::move(async));
  lock.unlock();
  if (wake) work_.notify_one();
  return {};
}

bool CommitQueue::enqueue(Request& request) {
  const bool had_work = has_work_to_lead();
  if (open_.requests.empty()) open_.first_arrival = std::chrono::steady_clock::now();
  open_.requests.push_back(&request);
  open_.bytes += request.commit->bytes();
  open_size_.store(open_.requests.size(), std::memory_order_relaxed);
  return !had_work && has_work_to_lead();
}

bool CommitQueue::has_work_to_lead() const {
  return !writing_ && !open_.requests.empty() &&
         (groups_in_flight() == 0 || (groups_in_flight() == 1 && open_.bytes >= overlap_bytes));
}

void CommitQueue::lead(Lock& lock) {
  writing_ = true;
  await_company(lock);
  const std::uint32_t number = open_number_++;
  Group& group = led_[number % led_.size()];
  std::swap(open_, group);
  open_size_.store(0, std::memory_order_relaxed);
  lock.unlock();
  WrittenGroup written = writer_.write(group.requests);

  lock.lock();
  writing_ = false;
  const bool next_can_start = has_work_to_lead();
  const bool is_oldest = finished_number_ == number - 1;
  lock.unlock();
  if (next_can_start) work_.notify_one();
  writer_.make_durable(written);

  if (!is_oldest) {
    lock.lock();
    finished_.wait(lock, [&] { return finished_number_ == number - 1; });
    lock.unlock();
  }
  writer_.acknowledge(group.requests, std::move(written));
  measure(group);
  const std::size_t callers = group.requests.size() - group.async.size();
  const std::size_t waiting = open_size_.load(std::memory_order_relaxed);
  gates_[number % gates_.size()].pass(number, std::exchange(group.sleepers, 0));
  if (!group.async.empty()) completions_->complete(std::exchange(group.async, {}));
  group.requests.clear();
  group.bytes = 0;

  lock.lock();
  finished_number_ = number;
  expected_size_ = callers > 0 ? callers + waiting : 0;
  finished_.notify_all();
}

void CommitQueue::measure(const Group& group) {
  const std::size_t size = group.requests.size();
  meters_->durations.observe(std::chrono::steady_clock::now() - group.first_arrival, size);
  meters_->group_sizes.observe(size);
  for (const Request* request : group.requests) {
    if (request->error) meters_->count(request->error->code);
  }
}

Vitals CommitQueue::vitals() {
  Vitals vitals{.commits = meters_, .writable = writer_.check_usable()};
  const Lock lock(mutex_);
  if (groups_in_flight() > 0) {
    const Group& oldest = led_[(finished_number_ + 1) % led_.size()];
    vitals.longest_wait = std::chrono::steady_clock::now() - oldest.first_arrival;
  }
  return vitals;
}

/// A few callers that commit in a loop fall into two groups, which take turns at the disk. Waiting
/// a fraction of a sync for those just released makes one group of them.
void CommitQueue::await_company(Lock& lock) {
  constexpr std::size_t few_callers = 16;
  constexpr std::chrono::microseconds patience(50);
  const std::size_t expected = std::exchange(expected_size_, 0);
  const std::size_t first_size = open_.requests.size();
  if (first_size >= expected || expected > few_callers || groups_in_flight() > 0 ||
      open_.requests.front()->durability != Durability::durable ||
      std::chrono::steady_clock::now() < no_waits_before_) {
    return;
  }
  lock.unlock();
  std::size_t size = first_size;
  auto last_arrival = std::chrono::steady_clock::now();
  std::chrono::nanoseconds gap(0);
  while (size < expected && gap <= patience) {
    std::this_thread::yield();
    const auto now = std::chrono::steady_clock::now();
    gap = now - last_arrival;
    const std::size_t earlier_size =
        std::exchange(size, open_size_.load(std::memory_order_relaxed));
    if (size > earlier_size) last_arrival = now;
  }
  lock.lock();
  // If nobody came, or yielding lost the core to other work, it does not pay at present.
  if (size == first_size || gap > 4 * patience) no_waits_before_ = last_arrival + 50 * gap;
}

void CommitQueue::run_thread() {
  name_this_thread("stela-commit");
  Lock lock(mutex_);
  while (true) {
    work_.wait(lock, [&] { return has_work_to_lead() || stopping_; });
    if (stopping_) return;
    lead(lock);
  }
}

void CommitQueue::close(Deadline deadline) {
  Lock lock(mutex_);
  if (std::exchange(closed_, true)) return;
  finished_.wait(lock, [&] { return groups_in_flight() == 0 && open_.requests.empty(); });
  stopping_ = true;
  lock.unlock();
  work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  completions_->close(deadline);
}

}  // namespace stela
