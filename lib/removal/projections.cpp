#include "removal/projections.hpp"

#include <algorithm>
#include <thread>

#include <absl/cleanup/cleanup.h>

#include "base/log.hpp"
#include "consume/projection/projection_thread.hpp"
#include "removal/pacer.hpp"
#include "store/audit.hpp"
#include "store/removal/rewrite.hpp"

namespace stela::removal {
namespace {

using namespace consume;

constexpr std::chrono::milliseconds between_looks(5);
constexpr std::string_view stage = "rebuilding projections";

Result<ProjectionRecord> record_of(const Store& store, const std::string& name) {
  return STELA_TRY(read_projection(store, name)).value_or(ProjectionRecord());
}

Result<bool> is_affected(const Store& store, const std::string& name, const StreamPlan& all) {
  const ProjectionRecord record = STELA_TRY(record_of(store, name));
  const auto is_taken = [&](const std::string& type) { return record.types.contains(type); };
  if (!all.types.contains("") && !is_taken("") && std::ranges::none_of(all.types, is_taken)) {
    return false;
  }
  // One that runs may be ahead of its checkpoint, and nothing says how far the others came.
  if (ProjectionThread::find(store, name) || record.next != 0 || !record.dropped.empty()) {
    return true;
  }
  const auto live = STELA_TRY(read_build(store, record.live));
  return live && (live->torn || live->position >= all.first || !live->error.empty());
}

using List = std::vector<std::string> Erased::*;

/// Says what became of the projection; null if it has stopped before its old rows were gone.
Result<List> rebuild(const Store& store, const std::string& name, ProjectionThread& running,
                     const RemovalOptions& options) {
  running.rebuild();
  while (true) {
    STELA_TRY(pace(options, stage, 0));
    const auto rebuilt = running.wait_for_rebuild(Deadline::clock::now() + 20 * between_looks);
    if (!running.is_running()) return List();
    if (rebuilt && STELA_TRY(record_of(store, name)).dropped.empty()) return &Erased::rebuilt;
    if (!rebuilt && rebuilt.error().code != ErrorCode::timed_out) return &Erased::not_rebuilt;
    std::this_thread::sleep_for(between_looks);
  }
}

Result<List> renew(const Store& store, const std::string& name, const RemovalOptions& options) {
  if (STELA_TRY(count_removed(store)) > 0) return &Erased::not_rebuilt;
  for (;; std::this_thread::sleep_for(between_looks)) {
    STELA_TRY(pace(options, stage, 0));
    if (const auto running = ProjectionThread::find(store, name)) {
      if (const List list = STELA_TRY(rebuild(store, name, *running, options))) return list;
      continue;
    }
    const auto claimed = attach(store, projection_key(name), std::make_shared<NameClaim>());
    if (!claimed && claimed.error().code == ErrorCode::in_use) continue;
    STELA_TRY(claimed);
    const absl::Cleanup release = [&] { detach(store, projection_key(name)); };
    if (auto record = STELA_TRY(read_projection(store, name))) {
      STELA_TRY(erase_builds(store, name, std::move(*record)));
    }
    return &Erased::emptied;
  }
}

/// Nobody may be waiting for the result, as in a follower or at an opening.
Result<void> record_not_rebuilt(const Store& store, const std::string& name) {
  const std::string words = fmt::format("the projection \"{}\" may still hold erased data", name);
  log(LogLevel::error, words);
  Commit entry;
  audit(store, entry, "not-rebuilt", words);
  STELA_TRY(store.commit(entry, Durability::buffered));
  return {};
}

}  // namespace

Result<void> renew_projections(const Store& store, const Plan& plan, const RemovalOptions& options,
                               Erased& erased) {
  StreamPlan all;
  STELA_TRY(plan.for_each([&](StreamName, StreamPlan& stream) -> Result<void> {
    all.types.merge(stream.types);
    all.first = std::min(all.first, stream.first);
    return {};
  }));
  if (erased.unsearched > 0) {
    all.types.emplace();
    all.first = 0;
  }
  if (all.types.empty()) return {};
  for (const std::string& name : STELA_TRY(projection_names(store))) {
    if (!STELA_TRY(is_affected(store, name, all))) continue;
    const List list = STELA_TRY(renew(store, name, options));
    (erased.*list).push_back(name);
    if (list == &Erased::not_rebuilt) STELA_TRY(record_not_rebuilt(store, name));
  }
  return {};
}

}  // namespace stela::removal
