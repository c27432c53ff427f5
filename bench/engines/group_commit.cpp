#include "engines/group_commit.hpp"

#include <utility>

namespace stela::bench {

GroupCommit::~GroupCommit() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  queue_changed_.notify_one();
  if (committer_.joinable()) committer_.join();
}

void GroupCommit::commit(Appends appends) {
  std::unique_lock lock(mutex_);
  const bool leads = gathering_ == nullptr;
  if (leads) gathering_ = std::make_shared<Group>();
  const auto group = gathering_;
  group->appends.insert(group->appends.end(), appends.begin(), appends.end());
  const auto previous = leads ? last_closed_ : nullptr;
  lock.unlock();

  if (previous) previous->written.wait();
  if (leads) lead(*group);
  group->written.get();
}

void GroupCommit::lead(Group& group) {
  {
    const std::lock_guard lock(mutex_);
    last_closed_ = std::exchange(gathering_, nullptr);
  }
  try {
    write_(group.appends);
    group.outcome.set_value();
  } catch (...) {
    group.outcome.set_exception(std::current_exception());
  }
}

void GroupCommit::append_async(const Append& append, Completion& completion) {
  if (!committer_.joinable()) committer_ = std::thread([this] { commit_queued(); });
  std::unique_lock lock(mutex_);
  const bool was_empty = queued_.appends.empty();
  queued_.appends.push_back(&append);
  queued_.completions.push_back(&completion);
  lock.unlock();
  if (was_empty) queue_changed_.notify_one();
}

bool GroupCommit::take_queued(Queue& taken) {
  taken.appends.clear();
  taken.completions.clear();
  std::unique_lock lock(mutex_);
  queue_changed_.wait(lock, [&] { return stopping_ || !queued_.appends.empty(); });
  std::swap(taken, queued_);
  return !taken.appends.empty();
}

void GroupCommit::commit_queued() {
  for (Queue taken; take_queued(taken);) {
    std::exception_ptr failure;
    try {
      commit(taken.appends);
    } catch (...) {
      failure = std::current_exception();
    }
    for (auto* completion : taken.completions) completion->finish(failure);
  }
}

}  // namespace stela::bench
