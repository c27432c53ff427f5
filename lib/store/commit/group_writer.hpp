#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>

#include "store/commit/batch_builder.hpp"
#include "store/commit/chosen_ids.hpp"
#include "store/commit/conditions.hpp"
#include "store/commit/disk_guard.hpp"
#include "store/commit/hook_list.hpp"
#include "store/commit/log_sync.hpp"
#include "store/commit/publisher.hpp"
#include "store/commit/request.hpp"
#include "store/commit/stream_heads.hpp"

namespace stela {

/// A group that is in the database, and not yet acknowledged.
struct WrittenGroup {
  Head head;
  LogSync::Serial last_batch = 0;
  bool durable = false;
  /// An error is every request's outcome.
  Result<void> status;
};

/// Commits a group of requests with one sync, in three steps. Groups take the first and the last
/// step one at a time, and in the same order.
class GroupWriter {
 public:
  struct Parts {
    StreamHeads heads;
    ChosenIds ids;
    IndexWriter indexes;
    DiskGuard disk;
    std::function<Time()> clock;
  };

  GroupWriter(const View& view, WriterFiles& files, Publisher& publisher, Parts parts);

  /// Gives each request its outcome. One request's conflict or bad id fails only that one.
  WrittenGroup write(std::span<Request* const> group) noexcept;
  void make_durable(WrittenGroup& written) noexcept;
  /// Lets readers see the group. Its callers may be told after this.
  void acknowledge(std::span<Request* const> group, WrittenGroup written) noexcept;

  /// See `Store::sync`. Thread-safe.
  Result<Position> sync();

  /// Call after reading rows: returns once the events committed with them can be read too, which
  /// is at most an instant later. Thread-safe.
  void await_events_of_rows() const;

  HookList& hooks() { return hooks_; }
  StreamHeads& heads() { return heads_; }

  Result<void> check_usable() const { return log_.check_usable(); }

 private:
  /// Fails only if writing does.
  Result<void> write_group(std::span<Request* const> group);
  Result<void> write_amendment(Request& request, HookList::Turn& hooks);
  Result<void> write_batch(HookList::Turn& hooks);
  Result<void> write_batch_with_rows();
  Logging logging() const;
  void publish(const Head& head, LogSync::Serial last_batch);

  void prefetch(std::span<Request* const> upcoming) const;
  void prefetch_heads(const Commit& commit) const;
  Result<void> accept(Request& request, HookList::Turn& hooks);
  Result<void> advance_versions(Request& request, HookList::Turn& hooks);

  const Database& database_;
  const Identity& identity_;
  Publisher& publisher_;
  StreamHeads heads_;
  ChosenIds ids_;
  DiskGuard disk_;
  std::function<Time()> clock_;
  BatchBuilder batch_;
  Conditions conditions_;
  HookList hooks_;
  LogSync log_;
  /// The most that any request of the group asks for.
  Durability durability_ = Durability::durable;
  LogSync::Serial last_durable_batch_ = 0;
  /// The last position in the database, which lacks the batch.
  Position written_;
  std::atomic<LogSync::Serial> acknowledged_ = 0;
  /// Of a batch with rows, while it is being written.
  std::atomic<Position> position_of_rows_;
  std::atomic<std::uint64_t> sequence_before_rows_ = 0;
  bool has_failed_group_ = false;
};

}  // namespace stela
