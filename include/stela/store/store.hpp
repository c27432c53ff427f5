#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/event.hpp>
#include <stela/base/progress.hpp>
#include <stela/base/result.hpp>
#include <stela/store/commit.hpp>
#include <stela/store/read.hpp>

namespace stela {

class Engine;

enum class OpenMode {
  create,     ///< Read and write; create the store if the folder is missing or empty.
  existing,   ///< Read and write; `not_found` if there is no store.
  read_only,  ///< Takes no lock, so it works while another process writes. See `Store::refresh`.
};

/// Hands a task to a thread of your choice, such as an event loop's. It is called on the commit
/// path, so it must neither block nor run the task itself. If it drops the task, or throws, those
/// commits stand and their callbacks are not called.
using Executor = std::function<void(std::function<void()>)>;

/// Which events a store removes by itself, once every relay and subscription is done with them.
struct Retention {
  /// By commit time. Unset: events are kept for ever.
  std::optional<std::chrono::milliseconds> max_age{};
  /// Only from streams whose names start with one of these. Empty: from all.
  std::vector<std::string> prefixes{};
};

struct StoreOptions {
  OpenMode mode = OpenMode::create;
  Durability durability = Durability::durable;
  /// For write buffers, caches, indexes and filters together. At least 8 MiB.
  std::size_t memory_budget = 256 << 20;
  /// The CloudEvents source of this store's events, fixed at creation. Empty: "urn:stela:" and the
  /// store's id.
  std::string source{};
  /// How long to wait for another process to close the store.
  std::chrono::milliseconds lock_timeout{0};
  /// How long closing waits for relays, when it is given no deadline.
  std::chrono::milliseconds close_timeout{10'000};
  /// Asynchronous commits that may be unfinished at once. They are also held to a sixteenth of
  /// `memory_budget`.
  std::size_t max_async_commits = 16'384;
  /// Runs asynchronous completions. Unset: a thread of the store runs them, so keep them short.
  Executor executor{};
  /// Appends are refused while the disk has less room than this. Unset: what flushing and merging
  /// the store's files may need, which grows with the store.
  std::optional<std::uint64_t> min_free_disk_bytes{};
  Retention retention{};
  /// Lets the `stela` command change the store while it is open here, through a socket in its
  /// folder that only this process's user can use.
  bool operator_socket = true;
  /// Unset: the system clock.
  std::function<Time()> clock{};
};

struct AppendOptions {
  /// What it leaves empty comes from the `ContextScope`.
  Context context{};
  /// Unset: the store's.
  std::optional<Durability> durability{};
};

struct StoreInfo {
  std::string id{};
  /// 1 in a new store. It rises when the store's history may have forked.
  std::uint32_t epoch = 0;
  std::string source{};
  std::uint32_t format = 0;
  Position position{};
  std::uint64_t streams = 0;
  /// Of the last event.
  std::optional<Time> commit_time{};
  /// After a promotion, the highest position of the epoch before that this store had. Else 0.
  Position forked_after{};
};

struct Verified {
  std::uint64_t events = 0;
  std::uint64_t streams = 0;
};

/// A shared handle to an event store in a folder. Copies are cheap, every member is thread-safe,
/// and the store closes with the last copy, or when the program exits.
class Store {
 public:
  /// One process at a time may write: another gets `in_use`, with the holder's name.
  static Result<Store> open(const std::string& path, StoreOptions options = {});

  /// A new store that is gone once it closes, for tests. It is an ordinary one in a folder of the
  /// memory file system, /dev/shm, so it runs the same code.
  static Result<Store> in_memory(StoreOptions options = {});

  /// A handle that reads and writes only this tenant's streams, ids and tables. Naming another
  /// tenant through it, in an argument or the scope, is `bad_input`.
  Result<Store> for_tenant(std::string_view tenant) const;

  /// Appends to one stream, if it is at the expected version, and waits for the commit. Repeating
  /// an append whose events have chosen ids returns the first result and writes nothing.
  Result<Appended> append(std::string_view stream, Expect expect, EventSpan events) const;
  Result<Appended> append(std::string_view stream, Expect expect, EventSpan events,
                          const AppendOptions& options) const;

  /// Stores all of `commit` or none of it, under the same rules as `append`.
  Result<Committed> commit(const Commit& commit, std::optional<Durability> durability = {}) const;

  /// Queue the commit and return without waiting for the disk. On an error, such as `busy`, nothing
  /// was queued and `done` is not called. Otherwise `done` is called exactly once. One thread's
  /// commits are stored, and completed, in the order of its calls. `done` runs in the caller's
  /// context.
  Result<void> append_async(std::string_view stream, Expect expect, EventSpan events,
                            std::function<void(Result<Appended>)> done) const;
  Result<void> append_async(std::string_view stream, Expect expect, EventSpan events,
                            std::function<void(Result<Appended>)> done,
                            const AppendOptions& options) const;
  Result<void> commit_async(Commit commit, std::function<void(Result<Committed>)> done,
                            std::optional<Durability> durability = {}) const;

  /// Makes every acknowledged commit durable, and returns the last durable position. It costs
  /// nothing if they are already.
  Result<Position> sync() const;

  /// Visits a stream's events as of the call, and returns the version of the last one examined: 0
  /// if there was none, and the stream's version after a whole forward read. The visitor may use
  /// the store.
  Result<Version> read(std::string_view stream, EventVisitor visit) const;
  Result<Version> read(std::string_view stream, const ReadStream& selection,
                       EventVisitor visit) const;

  /// Visits the whole store's events as of the call, in position order. Returns the last position
  /// examined, whether it matched or not: to continue, start one past it.
  Result<Position> read_all(EventVisitor visit) const;
  Result<Position> read_all(const ReadAll& selection, EventVisitor visit) const;

  /// A stream's version: 0 if it has no events.
  Result<Version> version(std::string_view stream, std::string_view tenant = {}) const;

  /// Visits streams in the byte order of tenant and name.
  Result<void> streams(Visitor<const StreamView&> visit) const;
  Result<void> streams(const ListStreams& selection, Visitor<const StreamView&> visit) const;

  /// The event with this id, chosen or generated, if there is one.
  Result<std::optional<RecordedEvent>> find(std::string_view id, IdScope scope = {}) const;

  /// A row written by `Commit::put`, if there is one.
  Result<std::optional<std::string>> get(TableName table, std::string_view key) const;
  /// Visits rows as of the call, in the byte order of their keys.
  Result<void> scan(TableName table, KeyRange range, RowVisitor visit) const;

  /// The last position that reads see.
  Position position() const;
  StoreInfo info() const;

  /// Waits until the store has reached `position`, and returns its last one. Fails with `timed_out`
  /// at `deadline`. From the first such call on, a read-only store keeps refreshing itself.
  Result<Position> wait_for(Position position, Deadline deadline = Deadline::max()) const;

  /// Brings a read-only store up to the writer's latest commit, which it first makes durable.
  /// Returns the last position.
  Result<Position> refresh() const;

  /// Reads everything, and checks checksums, that positions and versions have no gaps, and that
  /// streams and indexes agree. Damage is an error that names the place.
  Result<Verified> verify(const StageProgress& progress = {}) const;

  /// Rewrites the store's files in their smallest form. It takes some seconds for each million
  /// events, and the store stays in use meanwhile.
  Result<void> compact() const;

  /// Stops relays and saves their cursors, finishes accepted commits, syncs and unlocks. A
  /// transport that still hangs at the deadline is abandoned, and its events stay pending. Later
  /// calls through any handle fail with `closed`.
  Result<void> close() const;
  Result<void> close(Deadline deadline) const;

 private:
  friend class Engine;
  friend class Tenancy;
  explicit Store(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  std::shared_ptr<Engine> engine_;
  /// Set in a tenant's handle.
  std::shared_ptr<const std::string> tenant_;
  bool ignores_scope_ = false;
};

}  // namespace stela
