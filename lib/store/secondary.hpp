#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include <stela/base/result.hpp>

#include "store/commit/publisher.hpp"
#include "store/database/database.hpp"
#include "store/files/folder_watch.hpp"

namespace stela {

class SecondaryFiles;

/// The read-only side of an open store, which another process may be writing. Thread-safe.
class Secondary {
 public:
  using OnDatabase = std::function<void(std::shared_ptr<const Database>)>;

  /// `on_database` receives each database, before the head that needs it is published.
  Secondary(std::string folder, std::size_t memory_budget, Publisher& publisher,
            OnDatabase on_database);
  ~Secondary() { close(); }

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
  std::shared_ptr<SecondaryFiles> files_;
  std::shared_ptr<const Database> database_;
  bool closed_ = false;

  std::mutex thread_mutex_;
  std::optional<FolderWatch> watch_;
  std::thread thread_;
};

}  // namespace stela
