#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "store/commit/batch_builder.hpp"
#include "store/commit/commit_hook.hpp"

namespace stela {

/// A store's commit hooks.
class HookList {
 public:
  /// A hook that has yet to catch up, which the next group's leader sees to.
  struct Joiner {
    std::shared_ptr<CommitHook> hook;
    Position after;
    std::optional<Result<void>> outcome{};
  };

  // For any thread.
  void add(std::shared_ptr<Joiner> joiner);
  void remove(const CommitHook& hook);

  /// The leader holds this while it writes a group. Without hooks it locks nothing.
  class Turn {
   public:
    explicit Turn(HookList& list);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    /// `written` must be all that has been committed.
    void admit_joiners(const View& written);
    /// Passes a commit's events to every hook, or to none.
    Result<void> apply(const Commit& commit, std::span<const Version> versions,
                       const BatchBuilder& batch, const Identity& identity);
    void write_rows(BatchBuilder& batch);
    void rows_written();

    explicit operator bool() const { return lock_.owns_lock(); }

   private:
    HookList& list_;
    std::unique_lock<std::mutex> lock_;
  };

 private:
  std::atomic<bool> in_use_ = false;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Joiner>> joiners_;
  std::vector<std::shared_ptr<CommitHook>> hooks_;
  Commit rows_;
};

}  // namespace stela
