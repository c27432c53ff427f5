#include <stela/store/store.hpp>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/scopes.hpp"
#include "store/commit/amendment.hpp"
#include "store/commit/hook_list.hpp"
#include "store/commit/traced_commit.hpp"
#include "store/engine.hpp"
#include "store/files/mark.hpp"
#include "store/paged_pass.hpp"
#include "store/read/outbox_reads.hpp"
#include "store/read/row_reads.hpp"
#include "store/read/stream_reads.hpp"
#include "store/read/verify.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

const AppendOptions default_append;

Result<Writer*> writer_of(Engine& engine) {
  if (is_in_commit_hook()) {
    return make_error(ErrorCode::bad_input, "an inline projection cannot write to the store");
  }
  if (engine.writer() != nullptr) return engine.writer();
  return make_error(ErrorCode::read_only, "the store was opened for reading only");
}

Tenancy::Tenant unless_empty(std::string_view tenant) {
  return tenant.empty() ? std::nullopt : std::optional(tenant);
}

Result<void> add_append(const Store& store, Commit& commit, std::string_view stream, Expect expect,
                        EventSpan events, const Context& given) {
  ContextView context = Scopes::completed(given);
  context.tenant = STELA_TRY(Tenancy::single(store, unless_empty(given.tenant)));
  CommitCodec::append(commit, stream, expect, events, context);
  return {};
}

/// Calls `read` with a view, and with `selection` narrowed to the tenant that the call may see.
template <class Selection, class Read>
auto read_as_tenant(const Store& store, const Selection& selection, Read read)
    -> std::invoke_result_t<Read, const View&, const Selection&> {
  const Tenancy::Tenant tenant = STELA_TRY(Tenancy::of_call(store, selection.tenant));
  return Engine::of(store).with_view([&](const View& view) {
    if (tenant == selection.tenant) return read(view, selection);
    Selection narrowed = selection;
    narrowed.tenant = tenant;
    return read(view, narrowed);
  });
}

Result<void> check_not_removed(const ReadAll& selection, Position removed) {
  if (removed == 0 || selection.skip_removed ||
      std::min(selection.from.value_or(UINT64_MAX), selection.to.value_or(UINT64_MAX)) > removed) {
    return {};
  }
  return make_error(ErrorCode::removed, "retention has removed every event up to position {}",
                    removed);
}

/// Checked names hold no NUL, so one table's keys cannot reach into another's.
Result<std::string_view> tenant_of(const Store& store, TableName table) {
  STELA_TRY(check_name("table name", table.name));
  const std::string_view tenant = STELA_TRY(Tenancy::single(store, table.tenant));
  if (!tenant.empty()) STELA_TRY(check_name("tenant", tenant));
  return tenant;
}

Result<Request> commit_and_wait(Engine& engine, const Commit& commit,
                                std::optional<Durability> durability) {
  STELA_TRY(commit.check());
  Request request{.commit = &commit,
                  .durability = durability.value_or(engine.options().durability)};
  CommitQueue& queue = STELA_TRY(writer_of(engine))->queue();
  if (const auto traced = trace_commit(engine.tracer(), commit)) {
    traced->commit(queue, request);
  } else {
    queue.commit(request);
  }
  return request;
}

Result<void> submit(Engine& engine, std::unique_ptr<AsyncRequest> async,
                    std::optional<Durability> durability) {
  STELA_TRY(async->commit.check());
  if (const Context* scoped = Scopes::context())
    async->context = std::make_unique<Context>(*scoped);
  async->request.durability = durability.value_or(engine.options().durability);
  CommitQueue& queue = STELA_TRY(writer_of(engine))->queue();
  if (const auto traced = trace_commit(engine.tracer(), async->commit)) {
    return traced->commit_async(queue, std::move(async));
  }
  return queue.commit_async(std::move(async));
}

}  // namespace

Result<Store> Store::for_tenant(std::string_view tenant) const {
  return Tenancy::bind(*this, tenant);
}

Result<Appended> Store::append(std::string_view stream, Expect expect, EventSpan events) const {
  return append(stream, expect, events, default_append);
}

Result<Appended> Store::append(std::string_view stream, Expect expect, EventSpan events,
                               const AppendOptions& options) const {
  Commit commit;
  STELA_TRY(add_append(*this, commit, stream, expect, events, options.context));
  return STELA_TRY(commit_and_wait(*engine_, commit, options.durability)).appended();
}

Result<Committed> Store::commit(const Commit& commit, std::optional<Durability> durability) const {
  if (tenant_) {
    return Store(engine_).commit(STELA_TRY(CommitCodec::for_tenant(commit, *tenant_)), durability);
  }
  return STELA_TRY(commit_and_wait(*engine_, commit, durability)).committed();
}

Result<void> Store::append_async(std::string_view stream, Expect expect, EventSpan events,
                                 std::function<void(Result<Appended>)> done) const {
  return append_async(stream, expect, events, std::move(done), default_append);
}

Result<void> Store::append_async(std::string_view stream, Expect expect, EventSpan events,
                                 std::function<void(Result<Appended>)> done,
                                 const AppendOptions& options) const {
  auto async = STELA_TRY(writer_of(*engine_))->queue().new_async_request();
  STELA_TRY(add_append(*this, async->commit, stream, expect, events, options.context));
  async->done = std::move(done);
  return submit(*engine_, std::move(async), options.durability);
}

Result<void> Store::commit_async(Commit commit, std::function<void(Result<Committed>)> done,
                                 std::optional<Durability> durability) const {
  auto async = std::make_unique<AsyncRequest>();
  async->commit =
      tenant_ ? STELA_TRY(CommitCodec::for_tenant(commit, *tenant_)) : std::move(commit);
  async->done = std::move(done);
  return submit(*engine_, std::move(async), durability);
}

Result<Position> Store::sync() const {
  return engine_->with_view([&](const View& view) -> Result<Position> {
    // A secondary sees only what it has synced.
    return engine_->writer() != nullptr ? engine_->writer()->sync() : view.last;
  });
}

Result<Version> Store::read(std::string_view stream, EventVisitor visit) const {
  return read(stream, {}, visit);
}

Result<Version> Store::read(std::string_view stream, const ReadStream& selection,
                            EventVisitor visit) const {
  return read_as_tenant(*this, selection, [&](const View& view, const ReadStream& narrowed) {
    return read_stream(view, stream, narrowed, visit);
  });
}

Result<Position> Store::read_all(EventVisitor visit) const { return read_all({}, visit); }

Result<Position> Store::read_all(const ReadAll& selection, EventVisitor visit) const {
  return read_all_helped(*this, selection, visit, nullptr);
}

Result<Position> read_all_helped(const Store& store, const ReadAll& selection, EventVisitor visit,
                                 PassHelper* helper) {
  const Publisher& publisher = Engine::of(store).publisher();
  return read_as_tenant(
      store, selection, [&](const View& view, const ReadAll& narrowed) -> Result<Position> {
        STELA_TRY(check_not_removed(narrowed, publisher.removed()));
        const Position examined =
            STELA_TRY(read_outbox(view, narrowed, visit, publisher.removed(), helper));
        // Retention may have overtaken the read.
        STELA_TRY(check_not_removed(narrowed, publisher.removed()));
        return examined;
      });
}

Result<Version> Store::version(std::string_view stream, std::string_view tenant) const {
  tenant = STELA_TRY(Tenancy::single(*this, unless_empty(tenant)));
  return engine_->with_view(
      [&](const View& view) { return stream_version(view, {tenant, stream}); });
}

Result<void> Store::streams(Visitor<const StreamView&> visit) const { return streams({}, visit); }

Result<void> Store::streams(const ListStreams& selection, Visitor<const StreamView&> visit) const {
  return read_as_tenant(*this, selection, [&](const View& view, const ListStreams& narrowed) {
    return list_streams(view, narrowed, visit);
  });
}

Result<std::optional<RecordedEvent>> Store::find(std::string_view id, IdScope scope) const {
  scope.tenant = STELA_TRY(Tenancy::single(*this, unless_empty(scope.tenant)));
  return engine_->with_view([&](const View& view) -> Result<std::optional<RecordedEvent>> {
    std::optional<RecordedEvent> found;
    if (const auto position = STELA_TRY(locate(view, id, scope))) {
      STELA_TRY(read_outbox(view, {.from = position, .to = position},
                            [&](const EventView& event) { found.emplace(event); }));
    }
    return found;
  });
}

Result<std::optional<std::string>> Store::get(TableName table, std::string_view key) const {
  const std::string_view tenant = STELA_TRY(tenant_of(*this, table));
  return engine_->with_view([&](const View& view) {
    auto row = view.database.get(Family::tables, row_key(table.name, tenant, key));
    if (const Writer* writer = engine_->writer()) writer->await_events_of_rows();
    return row;
  });
}

Result<void> Store::scan(TableName table, KeyRange range, RowVisitor visit) const {
  const std::string_view tenant = STELA_TRY(tenant_of(*this, table));
  return engine_->with_view([&](const View& view) {
    RowScan rows(view.database, table.name, tenant, range);
    if (const Writer* writer = engine_->writer()) writer->await_events_of_rows();
    return rows.visit_all(visit);
  });
}

Position Store::position() const { return engine_->publisher().position(); }

StoreInfo Store::info() const {
  const Head head = engine_->publisher().head();
  return {.id = engine_->identity().id.str(),
          .epoch = engine_->identity().epoch,
          .source = engine_->identity().source,
          .format = format_version,
          .position = head.position,
          .streams = head.streams,
          .commit_time = head.position > 0 ? std::optional(head.commit_time) : std::nullopt,
          .forked_after = engine_->identity().forked_after};
}

Result<Position> Store::wait_for(Position position, Deadline deadline) const {
  if (Secondary* secondary = engine_->secondary()) STELA_TRY(secondary->keep_following());
  return engine_->publisher().wait_for(position, deadline);
}

Result<Position> Store::refresh() const {
  if (Secondary* secondary = engine_->secondary()) STELA_TRY(secondary->refresh());
  return sync();
}

Result<Verified> Store::verify(const StageProgress& progress) const {
  Secondary* secondary = engine_->secondary();
  std::unique_lock no_rewrites(secondary ? secondary->refresh_mutex() : engine_->rewrite_mutex());
  return engine_->with_view(
      [&](const View& view) { return verify_store(view, std::move(no_rewrites), progress); });
}

Result<void> Store::compact() const {
  STELA_TRY(writer_of(*engine_));
  return engine_->with_view(
      [](const View& view) { return view.database.compact(Database::Compression::thorough); });
}

Result<void> amend(const Store& store, const Amendment& amendment, const Commit& rows,
                   Durability durability) {
  STELA_TRY(rows.check());
  Request request{.commit = &rows, .durability = durability, .amendment = &amendment};
  STELA_TRY(writer_of(Engine::of(store)))->queue().commit(request);
  Engine::of(store).publisher().note_rewrite();
  return request.error ? Result<void>(*request.error) : Result<void>();
}

Result<void> attach_hook(const Store& store, const std::shared_ptr<CommitHook>& hook,
                         Position after) {
  const auto joiner = std::make_shared<HookList::Joiner>(HookList::Joiner{hook, after});
  STELA_TRY(writer_of(Engine::of(store)))->hooks().add(joiner);
  // The leader of this commit, or of an earlier one, admits it.
  const auto committed = store.commit({}, Durability::buffered);
  if (committed) return joiner->outcome.value();
  detach_hook(store, *hook);
  return committed.error();
}

void detach_hook(const Store& store, const CommitHook& hook) {
  if (Writer* writer = Engine::of(store).writer()) writer->hooks().remove(hook);
}

Result<void> Store::close() const { return close(engine_->default_close_deadline()); }

Result<void> Store::close(Deadline deadline) const { return engine_->close(deadline); }

}  // namespace stela
