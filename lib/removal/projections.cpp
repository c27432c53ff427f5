#include "removal/projections.hpp"

#include <algorithm>
#include <thread>

#include <absl/cleanup/cleanup.h>

#include "consume/projection/projection_thread.hpp"
#include "removal/pacer.hpp"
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

/// False if the projection has stopped before its old rows were gone.
Result<bool> rebuild(const Store& store, const std::string& name, ProjectionThread& running,
                     const RemovalOptions& options) {
  running.rebuild();
  while (true) {
    STELA_TRY(pace(options, stage, 0));
    const auto rebuilt = running.wait_for_rebuild(Deadline::clock::now() + 20 * between_looks);
    if (!running.is_running()) return false;
    if (rebuilt && STELA_TRY(record_of(store, name)).dropped.empty()) return true;
    if (!rebuilt && rebuilt.error().code != ErrorCode::timed_out) return rebuilt.error();
    std::this_thread::sleep_for(between_looks);
  }
}

/// Says whether it was running.
Result<bool> renew(const Store& store, const std::string& name, const RemovalOptions& options) {
  for (;; std::this_thread::sleep_for(between_looks)) {
    STELA_TRY(pace(options, stage, 0));
    if (const auto running = ProjectionThread::find(store, name)) {
      if (STELA_TRY(rebuild(store, name, *running, options))) return true;
      continue;
    }
    const auto claimed = attach(store, projection_key(name), std::make_shared<NameClaim>());
    if (!claimed && claimed.error().code == ErrorCode::in_use) continue;
    STELA_TRY(claimed);
    const absl::Cleanup release = [&] { detach(store, projection_key(name)); };
    if (auto record = STELA_TRY(read_projection(store, name))) {
      STELA_TRY(erase_builds(store, name, std::move(*record)));
    }
    return false;
  }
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
  if (all.types.empty()) return {};
  for (const std::string& name : STELA_TRY(projection_names(store))) {
    if (!STELA_TRY(is_affected(store, name, all))) continue;
    if (STELA_TRY(count_removed(store)) > 0) {
      erased.not_rebuilt.push_back(name);
    } else {
      (STELA_TRY(renew(store, name, options)) ? erased.rebuilt : erased.emptied).push_back(name);
    }
  }
  return {};
}

}  // namespace stela::removal
