#include "store/secondary.hpp"

#include <set>

#include "base/errors.hpp"
#include "base/log.hpp"
#include "store/files/secondary_files.hpp"
#include "store/opening.hpp"
#include "store/read/run_cursor.hpp"
#include "store/removal/removed.hpp"

namespace stela {
namespace {

std::set<std::string> file_names(const std::string& folder) {
  std::vector<std::string> names;
  rocksdb::FileSystem::Default()->GetChildren(folder, {}, &names, nullptr).PermitUncheckedError();
  return {names.begin(), names.end()};
}

}  // namespace

Secondary::Secondary(std::string folder, std::size_t memory_budget, Publisher& publisher,
                     OnDatabase on_database)
    : folder_(std::move(folder)),
      memory_budget_(memory_budget),
      publisher_(publisher),
      on_database_(std::move(on_database)) {}

Result<void> Secondary::refresh() {
  const std::lock_guard lock(mutex_);
  if (closed_) return closed_error();
  const Head head = STELA_TRY(advance());
  publisher_.note_rewrite();
  publisher_.set_removed(STELA_TRY(Removed::read(*database_)).through);
  publisher_.publish(head);
  return {};
}

Result<Head> Secondary::advance() {
  if (database_) {
    if (files_->advance().value_or(false) && database_->catch_up()) return read_head(*database_);
  }
  // Opening can lose a race with the writer. Among files that stand still, a failure is real.
  constexpr int max_attempts = 100;
  for (int attempt = 1;; ++attempt) {
    const auto before = file_names(folder_);
    auto head = reopen();
    if (head || attempt == max_attempts) return head;
    if (head.error().code != ErrorCode::busy && file_names(folder_) == before) return head;
  }
}

Result<Head> Secondary::reopen() {
  auto files = STELA_TRY(SecondaryFiles::open(folder_));
  auto database =
      STELA_TRY(Database::open(folder_, Database::Role::secondary, files, memory_budget_));
  STELA_TRY(files->check_all_tables_in_use(*database));
  const Head head = STELA_TRY(read_checked_head(*database, files->mark(), files->log()));
  files_ = std::move(files);
  database_ = std::move(database);
  on_database_(database_);
  return head;
}

Result<void> Secondary::keep_following() {
  const std::lock_guard lock(thread_mutex_);
  if (watch_) return {};
  FolderWatch watch = STELA_TRY(FolderWatch::open(folder_));
  STELA_TRY(refresh());
  watch_ = std::move(watch);
  thread_ = std::thread([this] { follow(); });
  return {};
}

void Secondary::follow() {
  // Each refresh syncs the writer's log, so a busy writer is left some room.
  constexpr std::chrono::milliseconds pause(2);
  constexpr std::chrono::milliseconds pause_after_failure(200);
  Result<void> refreshed;
  while (watch_->wait(refreshed ? std::nullopt : std::optional(pause_after_failure))) {
    const bool had_failed = !refreshed;
    refreshed = refresh();
    if (!refreshed) {
      const ErrorCode code = refreshed.error().code;
      if (code != ErrorCode::io && code != ErrorCode::busy)
        return publisher_.end(refreshed.error());
      if (!had_failed)
        log(LogLevel::warning, "cannot follow the store for now: " + refreshed.error().message);
    }
    std::this_thread::sleep_for(pause);
  }
}

void Secondary::close() {
  const std::lock_guard thread_lock(thread_mutex_);
  if (thread_.joinable()) {
    watch_->cancel();
    thread_.join();
  }
  const std::lock_guard lock(mutex_);
  closed_ = true;
  database_.reset();
  files_.reset();
}

}  // namespace stela
