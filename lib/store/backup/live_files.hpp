#pragma once

#include <deque>
#include <string>

#include "store/backup/files.hpp"
#include "store/database/database.hpp"

namespace stela::backup {

/// The files of a database at one moment. Flushes are atomic, so they hold whole commits, and
/// nothing that is not on disk. They stay readable whatever the database does meanwhile.
class LiveFiles {
 public:
  struct Table {
    std::string name;
    std::uint64_t bytes = 0;
    FileDescriptor file{};
  };

  LiveFiles(const Database& database, std::string folder)
      : database_(database), folder_(std::move(folder)) {}
  LiveFiles(const LiveFiles&) = delete;
  LiveFiles& operator=(const LiveFiles&) = delete;
  ~LiveFiles() { allow_deletions(); }

  /// Flushes, so that they have every commit that was acknowledged.
  Result<void> capture();

  Position position() const { return position_; }
  const std::string& manifest_name() const { return manifest_name_; }
  const std::string& manifest() const { return manifest_; }

  const std::deque<Table>& tables() const { return tables_; }
  /// Removes the first of `tables`, and opens it.
  Result<Table> take();

 private:
  /// False if a flush or a merge came in between.
  Result<bool> list();
  Result<void> open(Table& table) const;
  void allow_deletions();

  const Database& database_;
  std::string folder_;
  bool holds_deletions_ = false;
  Position position_;
  std::string manifest_name_;
  std::string manifest_;
  std::deque<Table> tables_;
};

/// Checks the checksum of each block, and gives way to commits.
Result<void> check_table_file(const std::string& path);
/// Checks the manifest that the folder's CURRENT names.
Result<void> check_manifest(const std::string& folder);

}  // namespace stela::backup
