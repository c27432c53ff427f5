#include <absl/cleanup/cleanup.h>

#include <stela/consume/projection.hpp>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/log.hpp"
#include "consume/projection/projection_thread.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

using namespace consume;

Result<ProjectionRecord> existing_record(const Store& store, const std::string& name) {
  auto record = STELA_TRY(read_projection(Tenancy::whole(store), name));
  if (record) return std::move(*record);
  return make_error(ErrorCode::not_found, "the store has no projection named \"{}\"", name);
}

Result<std::optional<ProjectionStatus::Build>> status_of(const Store& store, BuildId id) {
  auto build = STELA_TRY(read_build(Tenancy::whole(store), id));
  if (!build) return std::nullopt;
  return std::optional(ProjectionStatus::Build{build->version, build->position, build->error});
}

}  // namespace

Result<std::vector<std::string>> ReadModel::names(const Store& store) {
  return projection_names(Tenancy::whole(store));
}

// A build's rows are erased only after the switch, so a read holds if none came before it ended.

Result<std::optional<std::string>> ReadModel::get(std::string_view table,
                                                  std::string_view key) const {
  while (true) {
    const BuildId build = STELA_TRY(live_build());
    auto row = STELA_TRY(store_.get(table_prefix(build).append(table), key));
    if (STELA_TRY(live_build()) == build) return row;
  }
}

Result<void> ReadModel::scan(std::string_view table, KeyRange range, RowVisitor visit) const {
  while (true) {
    const BuildId build = STELA_TRY(live_build());
    std::optional<bool> is_live;
    const auto check = [&] {
      if (!is_live) is_live = live_build().value_or(0) == build;
      return *is_live;
    };
    // A scan sees the rows as they were at its start.
    STELA_TRY(store_.scan(
        table_prefix(build).append(table), range,
        [&](std::string_view key, std::string_view row) { return check() && visit(key, row); }));
    if (check()) return {};
  }
}

Result<ProjectionStatus> ReadModel::status() const {
  while (true) {
    const ProjectionRecord record = STELA_TRY(existing_record(store_, name_));
    ProjectionStatus status{.name = name_};
    status.live = STELA_TRY(status_of(store_, record.live));
    status.next = STELA_TRY(status_of(store_, record.next));
    if (STELA_TRY(existing_record(store_, name_)).live == record.live) return status;
  }
}

Result<void> ReadModel::remove() const {
  STELA_TRY(Tenancy::refuse_bound(store_, "projection"));
  const Store store = Tenancy::whole(store_);
  STELA_TRY(attach(store, projection_key(name_), std::make_shared<NameClaim>()));
  const absl::Cleanup release = [&] { detach(store, projection_key(name_)); };
  STELA_TRY(erase_builds(store, name_, STELA_TRY(existing_record(store, name_))));
  Commit commit;
  erase_projection(commit, name_);
  STELA_TRY(store.commit(commit, Durability::durable));
  return {};
}

Result<std::uint64_t> ReadModel::live_build() const {
  if (thread_ && thread_->is_running()) return thread_->live_build();
  return STELA_TRY(existing_record(store_, name_)).live;
}

Result<Projection> Projection::start(const Store& store, ProjectionDefinition definition,
                                     ProjectionOptions options) {
  STELA_TRY(check_name("projection's name", definition.name));
  STELA_TRY(Tenancy::refuse_bound(store, "projection"));
  if (!definition.schemas.empty()) STELA_TRY(register_types(store, definition.schemas));
  Projection projection(store, definition.name);
  auto thread =
      std::make_shared<ProjectionThread>(store, std::move(definition), std::move(options));
  STELA_TRY(thread->start());
  projection.thread_ = std::move(thread);
  return projection;
}

Projection& Projection::operator=(Projection&& other) noexcept {
  if (this != &other) {
    const Projection replaced(std::move(*this));
    ReadModel::operator=(std::move(other));
  }
  return *this;
}

Projection::~Projection() {
  if (const auto stopped = stop(); !stopped) log(LogLevel::error, stopped.error().message);
}

Result<void> Projection::wait_for(Position position, Deadline deadline) const {
  return thread_->wait_for(position, deadline);
}

void Projection::rebuild() const { thread_->rebuild(); }

Result<void> Projection::wait_for_rebuild(Deadline deadline) const {
  return thread_->wait_for_rebuild(deadline);
}

Result<void> Projection::stop() const {
  return thread_ ? thread_->stop(default_stop_deadline()) : Result<void>();
}

}  // namespace stela
