#include "store/commit/completions.hpp"

#include "base/errors.hpp"
#include "base/guarded.hpp"
#include "base/prefetch.hpp"
#include "base/thread_name.hpp"
#include "store/database/memory_plan.hpp"

namespace stela {

Completions::Completions(const StoreOptions& options)
    : executor_(options.executor),
      max_commits_(options.max_async_commits),
      max_bytes_(MemoryPlan{options.memory_budget}.async_commit_bytes()) {}

Result<void> Completions::admit(const Commit& commit) {
  const std::size_t commits = commits_.fetch_add(1, std::memory_order_relaxed);
  const std::size_t bytes = bytes_.fetch_add(commit.bytes(), std::memory_order_relaxed);
  // A commit larger than the limit gets in alone.
  if (commits == 0 || (commits < max_commits_ && bytes + commit.bytes() <= max_bytes_)) return {};
  --commits_;
  bytes_ -= commit.bytes();
  return make_error(ErrorCode::busy, "{} asynchronous commits, of {} bytes, are unfinished",
                    commits, bytes);
}

void Completions::complete(AsyncRequests requests) {
  if (!executor_) return hand_to_thread(std::move(requests));
  // If the task is dropped unrun, its callbacks may hold the last handle to the store, and so must
  // not be destroyed on the commit path.
  const auto abandon = [self = shared_from_this()](AsyncRequests* unrun) {
    const std::unique_ptr<AsyncRequests> owned(unrun);
    for (const auto& async : *owned) async->abandoned = true;
    if (!owned->empty()) self->hand_to_thread(std::move(*owned));
  };
  const std::shared_ptr<AsyncRequests> shared(new AsyncRequests(std::move(requests)), abandon);
  call_guarded("the executor", [&] { executor_([this, shared] { run_callbacks(*shared); }); });
}

void Completions::hand_to_thread(AsyncRequests requests) {
  {
    const std::lock_guard lock(mutex_);
    if (closing_) return;
    due_.push_back(std::move(requests));
    if (!thread_.joinable()) thread_ = std::thread(&Completions::run_thread, shared_from_this());
  }
  changed_.notify_all();
}

void Completions::run_callbacks(AsyncRequests& requests) {
  std::size_t bytes = 0;
  for (const auto& async : requests) bytes += async->commit.bytes();
  commits_ -= requests.size();
  bytes_ -= bytes;
  for (const auto& async : requests) {
    if (async->abandoned) continue;
    const auto scope =
        ContextScope::exactly(async->context ? std::move(*async->context) : Context());
    call_guarded("a commit's callback", [&] {
      if (auto* done = std::get_if<AsyncRequest::OnAppended>(&async->done)) {
        if (*done) (*done)(async->request.appended());
      } else if (auto& committed = std::get<AsyncRequest::OnCommitted>(async->done)) {
        committed(async->request.committed());
      }
    });
  }
  recycle(requests);
}

void Completions::recycle(AsyncRequests& requests) {
  constexpr std::size_t most_spares = 512;
  constexpr std::size_t most_bytes = 2 << 10;
  for (auto& async : requests) {
    if (async->commit.bytes() > most_bytes || async->abandoned ||
        !std::holds_alternative<AsyncRequest::OnAppended>(async->done)) {
      async.reset();
      continue;
    }
    async->commit.clear();
    async->done = {};
    async->request = {};
    async->context.reset();
  }
  std::unique_lock lock(spare_mutex_);
  for (auto& async : requests) {
    if (async && spare_.size() < most_spares) spare_.push_back(std::move(async));
  }
  lock.unlock();
  requests.clear();
}

std::unique_ptr<AsyncRequest> Completions::new_request() {
  std::unique_lock lock(spare_mutex_);
  if (spare_.empty()) {
    lock.unlock();
    return std::make_unique<AsyncRequest>();
  }
  auto request = std::move(spare_.back());
  spare_.pop_back();
  if (!spare_.empty()) prefetch_bytes(spare_.back().get(), sizeof(AsyncRequest));
  return request;
}

void Completions::run_thread() {
  name_this_thread("stela-complete");
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return !due_.empty() || closing_; });
    if (due_.empty()) break;
    AsyncRequests requests = std::move(due_.front());
    due_.pop_front();
    lock.unlock();
    run_callbacks(requests);
    lock.lock();
  }
  thread_done_ = true;
  changed_.notify_all();
}

void Completions::close(Deadline deadline) {
  std::unique_lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
  if (!thread_.joinable()) return;
  const bool done = thread_.get_id() != std::this_thread::get_id() &&
                    changed_.wait_until(lock, deadline, [&] { return thread_done_; });
  lock.unlock();
  if (done) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

}  // namespace stela
