#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <stela/consume/projection.hpp>

#include "base/doorbell.hpp"
#include "base/task_thread.hpp"
#include "consume/projection/build.hpp"
#include "consume/projection/progress.hpp"
#include "store/companion.hpp"

namespace stela {

/// A running projection. One thread takes turns between the live build and the next, so that the
/// switch needs no agreement between them.
///
/// It does not use the delivery machine: it never retries, holds back or skips, and so reads the
/// store's events in place.
class ProjectionThread final : public Companion,
                               public std::enable_shared_from_this<ProjectionThread> {
 public:
  ProjectionThread(const Store& store, ProjectionDefinition definition, ProjectionOptions options);

  /// The one that has this name, if any.
  static std::shared_ptr<ProjectionThread> find(const Store& store, const std::string& name) {
    return std::dynamic_pointer_cast<ProjectionThread>(
        find_companion(store, consume::projection_key(name)));
  }

  Result<void> start();
  Result<void> stop(Deadline deadline);

  bool is_running() const { return !thread_.is_stopping(); }
  consume::BuildId live_build() const { return live_id_; }
  Result<void> wait_for(Position position, Deadline deadline);
  /// Whether its live build takes each commit as it is made.
  bool is_inline_now();
  void rebuild();
  Result<void> wait_for_rebuild(Deadline deadline) { return progress_.await_rebuilt(deadline); }

  void on_commit() override {
    if (follows_store_) doorbell_.ring();
  }
  void request_stop() override;
  void await_stop(Deadline deadline) override { (void)stop(deadline); }

 private:
  using BuildPointer = std::shared_ptr<consume::Build>;

  Result<void> resume_builds();
  Result<BuildPointer> resume(consume::BuildId id, const ProjectionDefinition& definition) const;
  void note_types(const ProjectionDefinition& definition);
  Result<void> begin_next();
  Result<void> save_record();

  void run(const std::stop_token& stop);
  // These say whether there is more to do at once.
  bool step_live();
  bool step_next();
  bool step_dropped(const std::stop_token& stop);

  /// Says whether it has caught up.
  Result<bool> advance_live();
  Result<void> advance_next();
  Result<void> switch_over();
  void retire_live();
  void give_up(BuildPointer& build, const Error& error);
  void save_at_stop();
  void free_name();

  Store store_;
  ProjectionDefinition definition_;
  ProjectionOptions options_;
  Doorbell doorbell_;
  std::atomic<bool> follows_store_ = true;
  std::atomic<consume::BuildId> live_id_ = 0;

  // Only the thread uses these, once it runs.
  consume::ProjectionRecord record_;
  BuildPointer live_;
  BuildPointer next_;
  bool live_is_hooked_ = false;
  Deadline live_save_due_ = Deadline::max();
  Deadline next_save_due_;

  consume::ProgressBoard progress_;
  std::once_flag detached_;
  TaskThread thread_;
};

}  // namespace stela
