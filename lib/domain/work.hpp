#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>

#include <stela/domain/unit_of_work.hpp>

#include "domain/reactions.hpp"
#include "domain/row_cache.hpp"

namespace stela::detail {

/// The inside of a `UnitOfWork`: what it has read, and what it is going to write.
class Work {
 public:
  using FallibleVisitor = std::function<Result<bool>(const EventView&)>;

  static Work& of(UnitOfWork& unit) { return *unit.work_; }

  explicit Work(const Store& store);
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  ~Work() { clear(); }

  /// Turns empty work into that of a handler's call.
  void assign(std::string_view tenant, std::uint32_t attempt);
  std::uint32_t attempt() const { return attempt_; }
  const Store& store() const { return store_; }

  /// This tenant's. Fails for one of the library's own.
  Result<TableName> table(std::string_view name) const;
  domain::RowCache& rows() { return rows_; }
  TableName own_table(std::string_view name) const { return {name, tenant_}; }

  Result<std::shared_ptr<Instance>> load(const AnyRepository& repository, std::string_view id);
  Result<void> adopt(const std::shared_ptr<Instance>& instance);
  void append(std::string_view stream, Expect expect, EventSpan events);
  Result<Version> read(std::string_view stream, const FallibleVisitor& visit,
                       const Upcasters& upcasters);
  Result<void> read(const Query& query, const FallibleVisitor& visit, const Upcasters& upcasters);

  void fail(Error error);
  void fail_unless(Result<void> result);
  bool has_writes() const { return !appends_.empty() || rows_.changed_rows() > 0; }

  // Committing, in two steps around the store's own.

  /// Runs the handlers, and gives what to commit. If the work has failed, that only checks its
  /// reads.
  const Commit& prepare(UnitOfWork& unit);
  /// For the prepared commit.
  std::optional<Durability> durability(std::optional<Durability> wanted) const;
  /// Empties the work, and returns its outcome.
  Result<Position> finish(const Result<Committed>& committed);
  /// Whether the last `finish` met a conflict that another attempt may not.
  bool is_worth_repeating() const { return worth_repeating_; }

  Result<Position> commit(UnitOfWork& unit, std::optional<Durability> wanted);

  using Committer = std::function<Result<Committed>(const Commit&)>;
  /// `commit` will use this in place of the store.
  void commit_through(Committer committer) { committer_ = std::move(committer); }

  using Body = absl::FunctionRef<Result<void>()>;
  /// Runs the user's code, whose error or exception fails the work.
  void run(Body body);
  /// Whether the user's code is running, which must leave the commit to us.
  bool is_managed() const { return is_managed_; }
  /// Fails if this thread is running such code, for this store.
  static Result<void> refuse_within_work(const Store& store);
  /// See `stela::transact`.
  Result<Position> transact(UnitOfWork& unit, Body body, TransactOptions options);

 private:
  struct Stream {
    /// Its stored version, if the work depends on that.
    std::optional<Version> version{};
    /// Places in `events_`.
    std::vector<std::size_t> events{};
    std::shared_ptr<Instance> instance{};
    /// The number of its last append in the commit.
    std::size_t last_append = 0;
  };
  using Streams = absl::node_hash_map<std::string, Stream>;

  /// Consecutive events that go into one `Commit::append`.
  struct Append {
    Streams::value_type* stream;
    Expect expect;
    std::size_t first;
    std::size_t count;
    std::size_t context;
  };

  /// Where an event in `events_` came from.
  struct Origin {
    std::size_t append;
    /// Among this work's events of its stream, from 1.
    std::size_t number;
    /// The event whose handler raised it.
    std::optional<std::size_t> cause;
    int round;
  };

  Streams::value_type& stream_named(std::string_view name);
  void expect_version(Streams::value_type& stream, Version version);
  void add_events(Streams::value_type& stream, Expect expect, EventSpan events);
  std::size_t note_context();
  RecordedEvent view_of(std::size_t index) const;
  Result<void> check_store(const Store& other) const;

  Result<void> run_handlers(UnitOfWork& unit);
  Result<void> handle(UnitOfWork& unit, std::size_t index,
                      const domain::Reactions::List& reactions);
  void choose_id(std::size_t index);
  Error endless(std::size_t index) const;
  void clear();

  Store store_;
  domain::Reactions& reactions_;
  std::string tenant_;
  /// Why no work can be done for the tenant.
  std::optional<Error> refusal_;
  std::uint32_t attempt_ = 1;
  Committer committer_;

  /// Its conditions, and once it is prepared its writes too.
  Commit commit_;
  std::size_t commit_appends_ = 0;
  /// It has an aggregate from outside, which another attempt would change a second time.
  bool has_adopted_ = false;
  bool has_reads_ = false;
  domain::RowCache rows_;
  Streams streams_;
  std::vector<Event> events_;
  std::vector<Origin> origins_;
  std::vector<Append> appends_;
  std::vector<Context> contexts_;
  std::optional<Error> failure_;
  /// The event whose handlers are running.
  std::optional<std::size_t> handling_;
  /// What the ids that are chosen for causes start with.
  std::string id_stem_;
  bool is_managed_ = false;
  bool prepared_writes_ = false;
  bool worth_repeating_ = false;
};

}  // namespace stela::detail
