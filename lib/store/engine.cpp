#include "store/engine.hpp"

#include <cstdlib>
#include <filesystem>
#include <vector>

#include <rocksdb/file_system.h>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/log.hpp"
#include "store/close_at_exit.hpp"
#include "store/commit/commit_hook.hpp"
#include "store/commit/disk_guard.hpp"
#include "store/database/memory_plan.hpp"
#include "store/opening.hpp"
#include "store/read/outbox_reads.hpp"
#include "store/repair/identity_copy.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

Result<void> check_options(const StoreOptions& options) {
  if (options.memory_budget < MemoryPlan::least_budget) {
    return make_error(ErrorCode::bad_input, "memory_budget is {} bytes; the least is {}",
                      options.memory_budget, MemoryPlan::least_budget);
  }
  return options.source.empty() ? Result<void>() : check_name("source", options.source);
}

/// Absolute, so that the host may change its working directory.
Result<std::string> absolute_folder(const std::string& path) {
  std::error_code error;
  std::string folder = std::filesystem::absolute(path, error);
  if (error || path.find('\0') != std::string::npos) {
    return make_error(ErrorCode::bad_input, "\"{}\" is not a path for a store", path);
  }
  while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  return folder;
}

Result<void> check_no_file_above(const std::filesystem::path& folder) {
  std::error_code ignored;
  std::filesystem::path above = folder.parent_path();
  while (above.has_relative_path() && !exists(above, ignored)) above = above.parent_path();
  if (is_directory(above, ignored)) return {};
  return make_error(ErrorCode::bad_input, "{} is a file, so there can be no store at {}",
                    above.string(), folder.string());
}

bool is_claim(const std::shared_ptr<Companion>& companion) {
  return dynamic_cast<const NameClaim*>(companion.get()) != nullptr;
}

void remove_folder(const std::string& folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

void keep_for_ever(std::shared_ptr<Engine> engine) {
  static auto* const kept = new std::vector<std::shared_ptr<Engine>>();
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  kept->push_back(std::move(engine));
}

}  // namespace

Result<Store> Engine::open(const std::string& path, StoreOptions options,
                           const std::shared_ptr<rocksdb::FileSystem>& files) {
  STELA_TRY(check_options(options));
  std::string folder = STELA_TRY(absolute_folder(path));
  if (options.mode == OpenMode::create) STELA_TRY(check_no_file_above(folder));
  const auto engine = std::make_shared<Engine>(std::move(folder), std::move(options));
  STELA_TRY(engine->start(files));
  // Handles are counted apart from the engine, which companions keep alive too.
  return Store(std::shared_ptr<Engine>(engine.get(), [engine = engine](Engine*) mutable {
    // Even its destructor would write to the parent's files, and wait for threads that are absent.
    if (engine->is_inherited()) return keep_for_ever(std::move(engine));
    // Closing waits for the commit that an inline projection is part of.
    if (is_in_commit_hook()) return std::thread(&Engine::close_and_log, std::move(engine)).detach();
    std::exchange(engine, nullptr)->close_and_log();
  }));
}

Result<Store> Engine::open_in_memory(StoreOptions options) {
  std::string folder = "/dev/shm/stela-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) return errno_error("cannot create a folder in /dev/shm");
  auto store = open(folder, std::move(options), rocksdb::FileSystem::Default());
  if (store) {
    of(*store).is_temporary_ = true;
  } else {
    remove_folder(folder);
  }
  return store;
}

Result<void> Engine::start(const std::shared_ptr<rocksdb::FileSystem>& files) {
  if (options_.mode == OpenMode::read_only) {
    secondary_ =
        std::make_unique<Secondary>(folder_, options_.memory_budget, publisher_,
                                    [this](auto opened) { set_database(std::move(opened)); });
    STELA_TRY(secondary_->refresh());
  } else {
    writer_ = STELA_TRY(Writer::open(folder_, options_, files, publisher_));
    set_database(writer_->database());
  }
  identity_ = STELA_TRY(read_identity(*database_));
  return {};
}

std::shared_ptr<const Database> Engine::current_database() const {
  const std::lock_guard lock(database_mutex_);
  return database_;
}

void Engine::set_database(std::shared_ptr<const Database> database) {
  const std::lock_guard lock(database_mutex_);
  std::swap(database_, database);
}

Result<void> Engine::close(Deadline deadline) {
  if (is_inherited()) return {};
  if (is_in_commit_hook()) {
    return make_error(ErrorCode::bad_input, "an inline projection cannot close the store");
  }
  // What closing stops may hold the last handle, and so call back.
  if (closing_thread_ == std::this_thread::get_id()) return {};
  const std::lock_guard lock(close_mutex_);
  if (closing_thread_ != std::thread::id()) return {};
  closing_thread_ = std::this_thread::get_id();

  publisher_.stop_companions(deadline);
  Result<void> closed;
  if (writer_) closed = writer_->close(deadline);
  if (secondary_) secondary_->close();
  publisher_.end(closed_error());
  Result<void> released = release_database(deadline);
  if (is_temporary_) remove_folder(folder_);
  return closed ? released : closed;
}

/// The database's last user closes it, and so unlocks the folder. That should be this thread.
Result<void> Engine::release_database(Deadline deadline) {
  const std::shared_ptr<const Database> database = current_database();
  set_database(nullptr);
  if (!writer_ || views_on_this_thread > 0) return {};
  while (database.use_count() > 1) {
    if (std::chrono::steady_clock::now() >= deadline) {
      return make_error(ErrorCode::timed_out,
                        "the store is closed, but stays locked until its last read ends");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return {};
}

Deadline Engine::default_close_deadline() const {
  constexpr std::chrono::milliseconds longest = std::chrono::years(100);
  return std::chrono::steady_clock::now() + std::min(options_.close_timeout, longest);
}

void Engine::close_and_log() {
  const auto closed = close(default_close_deadline());
  if (!closed) log(LogLevel::error, located("closing " + folder_, closed.error()).message);
}

Result<Store> open_bare(const std::string& path, StoreOptions options) {
  Store store = STELA_TRY(Engine::open(path, std::move(options), rocksdb::FileSystem::Default()));
  close_at_exit(store);
  return store;
}

Result<Store> open_bare_in_memory(StoreOptions options) {
  Store store = STELA_TRY(Engine::open_in_memory(std::move(options)));
  close_at_exit(store);
  return store;
}

Result<void> attach(const Store& store, const std::string& name,
                    std::shared_ptr<Companion> companion) {
  using namespace std::chrono_literals;
  Publisher& publisher = Engine::of(store).publisher();
  // An erasure or an operator may claim the name at any moment, which must not fail a start.
  const Deadline deadline = Deadline::clock::now() + 10s;
  while (!is_claim(companion) && is_claim(STELA_TRY(publisher.find_or_attach(name, companion))) &&
         Deadline::clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
  return publisher.attach(name, std::move(companion));
}

void detach(const Store& store, const std::string& name) {
  Engine::of(store).publisher().detach(name);
}

Result<std::shared_ptr<Companion>> find_or_attach(const Store& store, const std::string& name,
                                                  std::shared_ptr<Companion> companion) {
  return Engine::of(store).publisher().find_or_attach(name, std::move(companion));
}

std::shared_ptr<Companion> find_companion(const Store& store, const std::string& name) {
  return Engine::of(store).publisher().find(name);
}

std::map<std::string, std::shared_ptr<Companion>> companions_of(const Store& store,
                                                                std::string_view prefix) {
  auto companions = Engine::of(store).publisher().companions();
  std::erase_if(companions, [&](const auto& named) { return !named.first.starts_with(prefix); });
  return companions;
}

Store non_owning(const Store& store) {
  return Tenancy::whole(Engine::of(store).non_owning_handle());
}

Result<Position> end_of_commit(const Store& store, Position position) {
  return Engine::of(store).with_view(
      [&](const View& view) { return end_of_commit(view, position); });
}

bool surely_ends_at(const Store& store, const StreamName& name, Version version) {
  Engine& engine = Engine::of(store);
  const auto ask = [&](const View&) -> Result<bool> {
    return engine.writer() != nullptr && engine.writer()->knows_version(name, version);
  };
  return engine.with_view(ask).value_or(false);
}

void* attachment(const Store& store, std::shared_ptr<void> (*make)()) {
  return Engine::of(store).attachment(make);
}

const std::string& source_of(const Store& store) { return Engine::of(store).identity().source; }

Result<void> replace_identity(const Store& store, Identity identity) {
  Engine& engine = Engine::of(store);
  const Identity& old = engine.identity();
  const bool is_first_change = old.first_source.empty() && identity.source != old.source;
  identity.first_source = is_first_change ? old.source : old.first_source;
  STELA_TRY(engine.writer()->write_identity(identity));
  salvage::keep_identity_copy(engine.folder(), identity);
  return store.close();
}

Result<void> check_disk(const Store& store) {
  return Engine::of(store).with_view([&](const View& view) {
    return DiskGuard(folder_of(store), options_of(store), view.database).admit(1);
  });
}

const std::string& folder_of(const Store& store) { return Engine::of(store).folder(); }

const StoreOptions& options_of(const Store& store) { return Engine::of(store).options(); }

Time clock_of(const Store& store) {
  const auto& clock = options_of(store).clock;
  return clock ? clock() : Time(std::chrono::system_clock::now());
}

}  // namespace stela
