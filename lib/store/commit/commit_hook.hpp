#pragma once

#include <memory>

#include <stela/store/store.hpp>

namespace stela {

/// Derives rows from every event, on the commit path, for the same atomic batch. One thread at a
/// time calls it. It may read the store, and cannot commit.
class CommitHook {
 public:
  virtual ~CommitHook() = default;

  /// Takes the next event. An error fails that event's commit.
  virtual Result<void> apply(const EventView& event) = 0;
  /// The events since the last of these calls will be stored, or will not.
  virtual void keep() = 0;
  virtual void revert() = 0;

  /// Adds the rows that have changed, for a batch that ends at `last`.
  virtual void write_rows(Commit& rows, Position last) = 0;
  /// Those rows can now be read from the store.
  virtual void rows_written() = 0;
};

/// Gives `hook` the events past `after`, with no gap or repeat. Commits wait while it takes those
/// that are stored already, so they should be few.
Result<void> attach_hook(const Store& store, const std::shared_ptr<CommitHook>& hook,
                         Position after);

/// Whether this thread is leading a commit that has hooks.
bool is_in_commit_hook();

/// Once this returns, the hook's rows are written and it is not called again.
void detach_hook(const Store& store, const CommitHook& hook);

}  // namespace stela
