#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <unistd.h>

#include <absl/cleanup/cleanup.h>

#include <stela/store/store.hpp>

#include "store/commit/publisher.hpp"
#include "store/database/status.hpp"
#include "store/read/view.hpp"
#include "store/secondary.hpp"
#include "store/tracer_slot.hpp"
#include "store/writer.hpp"

namespace stela {

/// What `Store` handles share: a writer or a secondary, and what they let readers see.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  /// A writer does its I/O through `files`, so that tests can make it fail.
  static Result<Store> open(const std::string& path, StoreOptions options,
                            const std::shared_ptr<rocksdb::FileSystem>& files);

  static Result<Store> open_in_memory(StoreOptions options);

  static Engine& of(const Store& store) { return *store.engine_; }

  Engine(std::string folder, StoreOptions options)
      : folder_(std::move(folder)), options_(std::move(options)) {}

  Store non_owning_handle() { return Store(shared_from_this()); }

  const std::string& folder() const { return folder_; }
  const StoreOptions& options() const { return options_; }
  const Identity& identity() const { return identity_; }
  Publisher& publisher() { return publisher_; }
  TracerSlot& tracer() { return tracer_; }

  void* attachment(std::shared_ptr<void> (*make)()) {
    std::call_once(attached_, [&] { attachment_ = make(); });
    return attachment_.get();
  }

  /// Held while stored events are rewritten.
  std::mutex& rewrite_mutex() { return rewrite_mutex_; }

  /// Null in a read-only store.
  Writer* writer() { return writer_.get(); }
  /// Null in a writable store.
  Secondary* secondary() { return secondary_.get(); }

  /// Calls `read` with a view that stays usable even if the store is closed meanwhile.
  template <class Read>
  auto with_view(Read&& read) -> std::invoke_result_t<Read, const View&> {
    // The position comes first: a later database has all that an earlier one had.
    const Position last = publisher_.position();
    const auto database = current_database();
    if (!database) return closed_error();
    ++views_on_this_thread;
    const absl::Cleanup leave = [] { --views_on_this_thread; };
    return read(View{*database, identity_, last});
  }

  /// In a forked child, which has none of its threads, and shares its files and its socket.
  bool is_inherited() const { return process_ != ::getpid(); }
  static bool is_reading_here() { return views_on_this_thread > 0; }

  Deadline default_close_deadline() const;
  /// Does nothing if it is inherited.
  Result<void> close(Deadline deadline);
  /// For when nobody is left to be told of an error.
  void close_and_log();

 private:
  Result<void> start(const std::shared_ptr<rocksdb::FileSystem>& files);
  std::shared_ptr<const Database> current_database() const;
  Result<void> release_database(Deadline deadline);
  void set_database(std::shared_ptr<const Database> database);

  static inline thread_local int views_on_this_thread = 0;

  pid_t process_ = ::getpid();
  std::string folder_;
  /// The folder is deleted at closing.
  std::atomic<bool> is_temporary_ = false;
  StoreOptions options_;
  Identity identity_;
  Publisher publisher_;
  TracerSlot tracer_;

  mutable std::mutex database_mutex_;
  std::shared_ptr<const Database> database_;

  std::unique_ptr<Writer> writer_;
  std::unique_ptr<Secondary> secondary_;

  std::once_flag attached_;
  std::shared_ptr<void> attachment_;

  std::mutex rewrite_mutex_;
  std::mutex close_mutex_;
  std::atomic<std::thread::id> closing_thread_;
};

}  // namespace stela
