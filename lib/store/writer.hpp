#pragma once

#include <memory>
#include <string>

#include <stela/store/store.hpp>

#include "store/commit/commit_queue.hpp"
#include "store/commit/publisher.hpp"
#include "store/database/database.hpp"
#include "store/format/identity.hpp"

namespace stela {

class GroupWriter;
class HookList;
class WriterFiles;

/// The writing side of an open store.
class Writer {
 public:
  /// Locks, creates or recovers the store, and publishes its head.
  static Result<std::unique_ptr<Writer>> open(const std::string& folder,
                                              const StoreOptions& options,
                                              const std::shared_ptr<rocksdb::FileSystem>& base,
                                              Publisher& publisher);

  Writer();
  ~Writer();

  /// Null once closed.
  const std::shared_ptr<const Database>& database() const { return database_; }
  CommitQueue& queue() { return *queue_; }
  HookList& hooks();

  // The caller of these holds the database, and so keeps `close` from destroying what they need.
  WriterFiles& files() { return *files_; }
  Result<Position> sync();
  void await_events_of_rows() const;
  /// It takes effect when the store is next opened. No commit may be under way.
  Result<void> write_identity(const Identity& identity);
  bool knows_version(StreamName name, Version version) const;

  /// Finishes accepted commits, syncs, and lets go of the database.
  Result<void> close(Deadline deadline);

 private:
  Result<void> recover(const std::string& folder, const StoreOptions& options,
                       const std::shared_ptr<rocksdb::FileSystem>& base, Publisher& publisher);
  Result<void> create_identity(const std::string& source);
  Result<void> put_away(Deadline deadline);

  /// The database owns them.
  WriterFiles* files_ = nullptr;
  std::shared_ptr<const Database> database_;
  Identity identity_;
  std::unique_ptr<GroupWriter> groups_;
  std::optional<CommitQueue> queue_;
};

}  // namespace stela
