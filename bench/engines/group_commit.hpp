#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "engines/engine.hpp"

namespace stela::bench {

using Appends = std::span<const Append* const>;

/// Gathers the appends that arrive during one write into the next. A lone caller writes on its own
/// thread, and a whole group is woken by one system call.
class GroupCommit {
 public:
  /// `write` stores all of a group, or throws. Its calls do not overlap.
  explicit GroupCommit(std::function<void(Appends)> write) : write_(std::move(write)) {}
  /// Finishes the asynchronous appends.
  ~GroupCommit();

  void append(const Append& append) { commit(std::array{&append}); }
  void append_async(const Append& append, Completion& completion);

 private:
  struct Group {
    std::vector<const Append*> appends;
    std::promise<void> outcome;
    std::shared_future<void> written = outcome.get_future();
  };

  struct Queue {
    std::vector<const Append*> appends;
    std::vector<Completion*> completions;
  };

  void commit(Appends appends);
  void lead(Group& group);
  bool take_queued(Queue& taken);
  void commit_queued();

  std::function<void(Appends)> write_;

  std::mutex mutex_;
  std::shared_ptr<Group> gathering_;
  std::shared_ptr<Group> last_closed_;

  Queue queued_;
  bool stopping_ = false;
  std::condition_variable queue_changed_;
  std::thread committer_;
};

}  // namespace stela::bench
