#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include <stela/result.hpp>

#include "store/database.hpp"
#include "store/folder_watch.hpp"
#include "store/publisher.hpp"

namespace stela {

class FollowerFiles;

/// The read-only side of an open store, which another process may be writing. Thread-safe.
class Follower {
 public:
  using OnDatabase = std::function<void(std::shared_ptr<const Database>)>;

  /// `on_database` receives each database, before the head that needs it is published.
  Follower(std::string folder, std::size_t memory_budget, Publisher& publisher,
           OnDatabase on_database);
  ~Follower() { close(); }

  /// Catches up with the writer.
  Result<void> refresh();

  /// From now on, refreshes whenever the writer writes.
  Result<void> keep_following();

  void close();

  /// While it is held, the database stays as it is.
  std::mutex& refresh_mutex() { return mutex_; }

 private:
  Result<Head> advance();
  Result<Head> reopen();
  void follow();

  std::string folder_;
  std::size_t memory_budget_;
  Publisher& publisher_;
  OnDatabase on_database_;

  std::mutex mutex_;
  std::shared_ptr<FollowerFiles> files_;
  std::shared_ptr<const Database> database_;
  bool closed_ = false;

  std::mutex thread_mutex_;
  std::optional<FolderWatch> watch_;
  std::thread thread_;
};

}  // namespace stela
