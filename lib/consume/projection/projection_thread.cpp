#include "consume/projection/projection_thread.hpp"

#include <absl/cleanup/cleanup.h>

#include "base/errors.hpp"
#include "base/log.hpp"
#include "base/uuid.hpp"
#include "store/removal/rewrite.hpp"

namespace stela {
namespace {

using namespace consume;
using namespace std::chrono_literals;

/// A live build's commit is about as long as others should have to wait.
constexpr std::size_t live_changes = 256;
constexpr auto checkpoint_interval = 200ms;
constexpr auto rebuild_save_interval = 5s;

Deadline now() { return std::chrono::steady_clock::now(); }

}  // namespace

ProjectionThread::ProjectionThread(const Store& store, ProjectionDefinition definition,
                                   ProjectionOptions options)
    : store_(non_owning(store)),
      definition_(std::move(definition)),
      options_(std::move(options)),
      progress_(definition_.name) {}

Result<void> ProjectionThread::start() {
  STELA_TRY(attach(store_, projection_key(definition_.name), shared_from_this()));
  absl::Cleanup stop_again = [&] { (void)stop(default_stop_deadline()); };
  STELA_TRY(resume_builds());
  thread_.start("stela-project",
                [self = shared_from_this()](const std::stop_token& stop) { self->run(stop); });
  if (options_.mode == ProjectionMode::inline_commit) {
    STELA_TRY(progress_.await_served(UINT64_MAX, Deadline::max()));
  }
  std::move(stop_again).Cancel();
  return {};
}

void ProjectionThread::request_stop() {
  thread_.request_stop();
  doorbell_.ring();
}

Result<void> ProjectionThread::stop(Deadline deadline) {
  request_stop();
  // Within `apply` it cannot be waited for. It frees the name as it ends.
  if (thread_.is_this_thread() || is_in_commit_hook()) return {};
  // A thread that hangs may yet write, so the name stays taken until it has ended.
  if (!thread_.join(deadline)) {
    return make_error(ErrorCode::timed_out, "the projection \"{}\" hangs in an event",
                      definition_.name);
  }
  free_name();
  return {};
}

void ProjectionThread::free_name() {
  std::call_once(detached_, [&] { detach(store_, projection_key(definition_.name)); });
}

Result<void> ProjectionThread::resume_builds() {
  record_ = STELA_TRY(read_projection(store_, definition_.name)).value_or(ProjectionRecord());
  live_id_ = record_.live;
  const Position served =
      STELA_TRY(read_build(store_, record_.live)).value_or(BuildRecord()).position;
  live_ = STELA_TRY(resume(record_.live, definition_));
  next_ = STELA_TRY(resume(record_.next, definition_));
  note_types(definition_);
  if (options_.previous) note_types(*options_.previous);
  if (!live_ && !next_) STELA_TRY(begin_next());
  if (!live_ && options_.previous) live_ = STELA_TRY(resume(record_.live, *options_.previous));
  if (!next_ && record_.next != 0) record_.dropped.push_back(std::exchange(record_.next, 0));
  progress_.update([&](Progress& progress) {
    progress = {.served = served, .live_runs = live_ != nullptr, .rebuilding = next_ != nullptr};
  });
  return save_record();
}

/// Null unless there is such a build, of the definition's version.
Result<ProjectionThread::BuildPointer> ProjectionThread::resume(
    BuildId id, const ProjectionDefinition& definition) const {
  const auto stored = STELA_TRY(read_build(store_, id));
  if (!stored || stored->torn || stored->version != definition.version) return BuildPointer();
  return std::make_shared<Build>(store_, id, *stored, definition, options_.upcasters);
}

void ProjectionThread::note_types(const ProjectionDefinition& definition) {
  const std::vector<std::string> types = options_.upcasters.stored_types(definition.types);
  record_.types.insert(types.begin(), types.end());
  if (types.empty()) record_.types.emplace();
}

Result<void> ProjectionThread::begin_next() {
  if (const std::uint64_t removed = count_removed(store_).value_or(0)) {
    log(LogLevel::warning,
        fmt::format("the projection \"{}\" is built without {} events that retention has removed",
                    definition_.name, removed));
  }
  if (record_.next != 0) record_.dropped.push_back(record_.next);
  record_.next = Uuid::random().low;
  next_ =
      std::make_shared<Build>(store_, record_.next, BuildRecord(), definition_, options_.upcasters);
  next_save_due_ = now() + rebuild_save_interval;
  STELA_TRY(save_record());
  return next_->save();
}

Result<void> ProjectionThread::save_record() {
  Commit commit;
  put_projection(commit, definition_.name, record_);
  STELA_TRY(store_.commit(commit, Durability::buffered));
  return {};
}

void ProjectionThread::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    bool wanted = false;
    progress_.update(
        [&](Progress& progress) { wanted = std::exchange(progress.rebuild_wanted, false); });
    if (const auto begun = wanted ? begin_next() : Result<void>(); !begun)
      give_up(next_, begun.error());
    follows_store_ = live_ && !live_is_hooked_;
    const bool live_is_behind = step_live();
    if (step_next() || live_is_behind || step_dropped(stop)) continue;
    if (follows_store_ == (live_ && !live_is_hooked_)) doorbell_.wait(live_save_due_);
  }
  save_at_stop();
  free_name();
  progress_.update([](Progress& progress) { progress.ended = true; });
}

bool ProjectionThread::step_live() {
  if (!live_ || live_is_hooked_) return false;
  const Result<bool> caught_up = advance_live();
  if (!caught_up) give_up(live_, caught_up.error());
  return caught_up && !*caught_up;
}

Result<bool> ProjectionThread::advance_live() {
  const bool caught_up = STELA_TRY(live_->advance(live_changes, [] { return false; }));
  if (live_->has_changed_rows() || live_->is_full() || now() >= live_save_due_)
    STELA_TRY(live_->save());
  live_save_due_ =
      live_->is_saved() ? Deadline::max() : std::min(live_save_due_, now() + checkpoint_interval);
  const Position position = live_->position();
  if (caught_up && options_.mode == ProjectionMode::inline_commit) {
    STELA_TRY(attach_hook(store_, live_, position));
    live_is_hooked_ = true;
    live_save_due_ = Deadline::max();
  }
  progress_.update([&](Progress& progress) {
    progress.served = position;
    progress.live_is_inline = live_is_hooked_;
  });
  return caught_up;
}

bool ProjectionThread::step_next() {
  if (!next_) return false;
  if (const auto advanced = advance_next(); !advanced) give_up(next_, advanced.error());
  return true;
}

Result<void> ProjectionThread::advance_next() {
  // One long read is much faster than many, which each start without a second thread's help.
  bool was_long = false;
  const auto proceed = [&] {
    was_long = true;
    step_live();
    bool is_superseded = false;
    progress_.update([&](Progress& progress) { is_superseded = progress.rebuild_wanted; });
    return is_running() && !is_superseded && now() < next_save_due_;
  };
  // After a long read the live build may be ahead, and a switch would take readers back.
  const bool caught_up = STELA_TRY(next_->advance(SIZE_MAX, proceed)) && !was_long;
  if (caught_up || next_->is_full() || now() >= next_save_due_) {
    STELA_TRY(next_->save_in_pieces());
    next_save_due_ = now() + rebuild_save_interval;
  }
  return caught_up ? switch_over() : Result<void>();
}

Result<void> ProjectionThread::switch_over() {
  const bool is_inline = options_.mode == ProjectionMode::inline_commit;
  const Position position = next_->position();
  if (is_inline) STELA_TRY(attach_hook(store_, next_, position));
  const ProjectionRecord before = record_;
  if (record_.live != 0) record_.dropped.push_back(record_.live);
  record_.live = std::exchange(record_.next, 0);
  if (auto saved = save_record(); !saved) {
    record_ = before;
    detach_hook(store_, *next_);
    return saved;
  }
  live_id_ = record_.live;
  retire_live();
  live_ = std::exchange(next_, nullptr);
  live_is_hooked_ = is_inline;
  progress_.update([&](Progress& progress) {
    progress = {.served = position,
                .live_runs = true,
                .live_is_inline = is_inline,
                .rebuilding = progress.rebuild_wanted,
                .rebuild_wanted = progress.rebuild_wanted};
  });
  return {};
}

void ProjectionThread::retire_live() {
  if (std::exchange(live_is_hooked_, false)) detach_hook(store_, *live_);
  live_save_due_ = Deadline::max();
}

bool ProjectionThread::step_dropped(const std::stop_token& stop) {
  if (record_.dropped.empty()) return false;
  const auto erase = [&]() -> Result<void> {
    const auto proceed = [&] {
      step_live();
      return !stop.stop_requested();
    };
    if (!STELA_TRY(erase_build(store_, record_.dropped.back(), proceed))) return {};
    record_.dropped.pop_back();
    return save_record();
  };
  return erase().has_value();  // after a failure, the next wake-up tries again
}

/// The build keeps what it had before the event that it failed on.
void ProjectionThread::give_up(BuildPointer& build, const Error& error) {
  log(LogLevel::error, error.message);
  const bool is_live = &build == &live_;
  build->note_error(error);
  const bool saved = (is_live ? build->save() : build->save_in_pieces()).has_value();
  if (is_live) live_save_due_ = Deadline::max();
  const Position position = std::exchange(build, nullptr)->position();
  progress_.update([&](Progress& progress) {
    if (is_live && saved) progress.served = position;
    if (is_live) progress.live_runs = false;
    if (!is_live) progress.rebuilding = progress.rebuild_wanted;
    progress.failure = error;
  });
}

void ProjectionThread::save_at_stop() {
  retire_live();
  Result<void> saved;
  if (live_ && !live_->is_saved()) saved = live_->save();
  if (saved && next_ && !next_->is_saved()) saved = next_->save_in_pieces();
  if (!saved)
    log(LogLevel::error, located("cannot save " + definition_.name, saved.error()).message);
  progress_.update([&](Progress& progress) {
    if (live_ && saved) progress.served = live_->position();
    progress.live_is_inline = false;
  });
}

Result<void> ProjectionThread::wait_for(Position position, Deadline deadline) {
  if (STELA_TRY(progress_.await_served(position, deadline))) return {};
  // An inline projection is wherever the store is.
  STELA_TRY(store_.wait_for(position, deadline));
  return {};
}

bool ProjectionThread::is_inline_now() {
  bool is_inline = false;
  progress_.update([&](Progress& progress) { is_inline = progress.live_is_inline; });
  return is_inline;
}

void ProjectionThread::rebuild() {
  progress_.update(
      [](Progress& progress) { progress.rebuild_wanted = progress.rebuilding = true; });
  doorbell_.ring();
}

}  // namespace stela
